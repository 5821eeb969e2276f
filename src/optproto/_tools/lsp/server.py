"""The protocol. It turns each request into offsets, and each answer back."""

from __future__ import annotations

import asyncio
import os
from functools import partial

from lsprotocol import types as lsp
from pygls import uris
from pygls.lsp.server import LanguageServer

from optproto import __version__
from optproto._base.errors import Doubt, OptionsError, Problem
from optproto._syntax.source import read_file
from optproto._tools.edit.splices import Splice
from optproto._tools.lsp.completion import Choice, choices
from optproto._tools.lsp.fixes import fixes
from optproto._tools.lsp.hover import hover_text
from optproto._tools.lsp.mentions import mention_at
from optproto._tools.lsp.positions import Lines
from optproto._tools.lsp.workspace import Report, Workspace

_POLL_SECONDS = 1.0


class Server(LanguageServer):
    def __init__(self, files: Workspace) -> None:
        # Whole texts, since pygls misplaces a partial change that comes after a form feed.
        whole = lsp.TextDocumentSyncKind.Full
        super().__init__("optproto", __version__, text_document_sync_kind=whole)
        self.files = files
        # By real path: how the editor spells each file, and what it was last told about it.
        self._uris: dict[str, str] = {}
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        self._announced: list[Problem] = []
        quick_fixes = lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix])
        for method, handler, options in (
            (lsp.INITIALIZED, self._start, None),
            (lsp.TEXT_DOCUMENT_DID_OPEN, self._changed, None),
            (lsp.TEXT_DOCUMENT_DID_CHANGE, self._changed, None),
            (lsp.TEXT_DOCUMENT_DID_CLOSE, self._changed, None),
            (lsp.TEXT_DOCUMENT_DID_SAVE, self._saved, None),
            (lsp.TEXT_DOCUMENT_COMPLETION, self._complete, lsp.CompletionOptions(["."])),
            (lsp.TEXT_DOCUMENT_HOVER, self._hover, None),
            (lsp.TEXT_DOCUMENT_DEFINITION, self._definition, None),
            (lsp.TEXT_DOCUMENT_CODE_ACTION, self._fixes, quick_fixes),
        ):
            self.feature(method, options)(partial(handler))  # pygls sets attributes on it.

    # Keeping up with the editor.

    def _start(self, params: lsp.InitializedParams) -> None:
        folders = (uris.to_fs_path(folder.uri) for folder in self.workspace.folders.values())
        self.files.root = self.workspace.root_path or next(folders, None) or self.files.root
        self._poll()

    def _poll(self) -> None:
        """Not every editor can tell a server that a file has changed on disk."""
        asyncio.get_running_loop().call_later(_POLL_SECONDS, self._poll)
        self._catch_up()

    def _catch_up(self, saved: str = "") -> None:
        if self.files.is_stale(saved):
            self.files.load_types()
        elif not self.files.follow_bases():
            return
        self._publish()

    def _changed(
        self,
        params: lsp.DidOpenTextDocumentParams
        | lsp.DidChangeTextDocumentParams
        | lsp.DidCloseTextDocumentParams,
    ) -> None:
        if not (name := uris.to_fs_path(uri := params.text_document.uri)):
            return
        self._uris[file := os.path.realpath(name)] = uri
        is_closed = isinstance(params, lsp.DidCloseTextDocumentParams)
        self.files.change(name, None if is_closed else self.workspace.get_text_document(uri).source)
        self._catch_up()
        self._publish(file)

    def _saved(self, params: lsp.DidSaveTextDocumentParams) -> None:
        self._catch_up(uris.to_fs_path(params.text_document.uri) or "")

    def _publish(self, changed: str | None = None) -> None:
        """Sends what differs from last time, and always what there is for a changed config."""
        causes = [found[0] for found in self.files.trouble.values() if found]
        for cause in (each for each in causes if each not in self._announced):
            message = f"optproto checks nothing in this project until this is fixed: {cause}"
            self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Error, message))
        self._announced, problems = causes, self.files.problems()
        for file in sorted({*problems, *self._published, *self.files.reports}):
            lines = self._lines(file) if file in problems else None
            found = [_diagnostic(each, lines) for each in problems[file]] if lines else []
            if found != self._published.get(file) or file == changed:
                self.text_document_publish_diagnostics(
                    lsp.PublishDiagnosticsParams(self._uri(file), found)
                )
            self._published[file] = found
            if not found and file not in self.files.reports:
                del self._published[file]

    def _uri(self, file: str) -> str:
        return self._uris.get(file) or uris.from_fs_path(file) or file

    def _lines(self, file: str) -> Lines:
        if (text := self.files.texts.get(file)) is None:
            try:
                text = read_file(file).decode("utf-8-sig", errors="replace")
            except OptionsError:  # Which is the problem that is to be shown.
                text = ""
        return Lines(text, self.workspace.position_codec.client_num_units)

    # Answering.

    def _open(self, document: lsp.TextDocumentIdentifier) -> tuple[Report, Lines] | None:
        self._catch_up()
        file = os.path.realpath(uris.to_fs_path(document.uri) or "")
        if not (report := self.files.reports.get(file)):
            return None
        self.files.switch_to(report.project)
        return report, self._lines(file)

    def _complete(self, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
        if not (opened := self._open(params.text_document)):
            return []
        report, lines = opened
        if not (schema := self.files.schema_of(report)):
            return []
        found = choices(schema, report.text, _offset(params.position, lines), report.format)
        return [_item(choice, lines) for choice in found]

    def _hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        if not (opened := self._open(params.text_document)):
            return None
        report, lines = opened
        if not (found := mention_at(report, _offset(params.position, lines))):
            return None
        mention, span = found
        text = lsp.MarkupContent(lsp.MarkupKind.PlainText, hover_text(report, mention))
        return lsp.Hover(text, _range(span.start, span.end, lines))

    def _definition(self, params: lsp.DefinitionParams) -> lsp.Location | None:
        if not (opened := self._open(params.text_document)):
            return None
        report, lines = opened
        if not (found := mention_at(report, _offset(params.position, lines))):
            return None
        descriptor = found[0].field.descriptor
        place = report.project.types.definitions.get(descriptor.full_name)
        if not (place and os.path.isfile(file := os.path.realpath(place.file))):
            return None
        lines = self._lines(file)
        span = lines.span_of_name(place.line, descriptor.name)
        return lsp.Location(self._uri(file), _range(*span, lines))

    def _fixes(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        if not (opened := self._open(params.text_document)):
            return []
        (report, lines), uri = opened, params.text_document.uri
        start, end = _offset(params.range.start, lines), _offset(params.range.end, lines)
        return [
            lsp.CodeAction(
                fix.title,
                kind=lsp.CodeActionKind.QuickFix,
                diagnostics=[_diagnostic(fix.problem, lines)],
                edit=lsp.WorkspaceEdit({uri: [_edit(fix.splice, lines)]}),
            )
            for fix in fixes(report, start, end)
        ]


def _offset(position: lsp.Position, lines: Lines) -> int:
    return lines.offset(position.line, position.character)


def _range(start: int, end: int, lines: Lines) -> lsp.Range:
    return lsp.Range(lsp.Position(*lines.position(start)), lsp.Position(*lines.position(end)))


def _edit(splice: Splice, lines: Lines) -> lsp.TextEdit:
    return lsp.TextEdit(_range(splice.start, splice.end, lines), splice.text)


def _diagnostic(problem: Problem, lines: Lines) -> lsp.Diagnostic:
    is_doubt = isinstance(problem, Doubt)
    return lsp.Diagnostic(
        _range(*lines.span_of(problem), lines),
        str(Problem(problem.path, problem.message)),
        lsp.DiagnosticSeverity.Warning if is_doubt else lsp.DiagnosticSeverity.Error,
        problem.code,
        source="optproto",
    )


def _item(choice: Choice, lines: Lines) -> lsp.CompletionItem:
    return lsp.CompletionItem(
        choice.label,
        kind=lsp.CompletionItemKind.Field if choice.is_key else lsp.CompletionItemKind.EnumMember,
        tags=[lsp.CompletionItemTag.Deprecated] if choice.is_deprecated else None,
        detail=choice.facts or None,
        documentation=choice.comment or None,
        text_edit=_edit(choice.splice, lines),
    )
