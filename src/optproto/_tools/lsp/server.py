"""The protocol. It turns each request into offsets, and each answer back."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol import types as lsp
from pygls import uris
from pygls.lsp.server import LanguageServer

from optproto import __version__
from optproto._base.errors import OptionsError, Problem
from optproto._syntax.source import read_file
from optproto._tools.edit.splices import Splice
from optproto._tools.lsp.fixes import fixes
from optproto._tools.lsp.hints import field_use_at, hover_text, suggestions
from optproto._tools.lsp.positions import Positions
from optproto._tools.lsp.workspace import Report, Workspace

_POLL_SECONDS = 1.0
_CHANGES = lsp.TEXT_DOCUMENT_DID_OPEN, lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.TEXT_DOCUMENT_DID_CLOSE
_QUICK_FIX = lsp.CodeActionKind.QuickFix


class Server(LanguageServer):
    def __init__(self, files: Workspace) -> None:
        # Whole texts, since pygls misplaces a partial change that comes after a form feed.
        whole = lsp.TextDocumentSyncKind.Full
        super().__init__("optproto", __version__, text_document_sync_kind=whole)
        self.files = files
        # By real path: how the editor spells each file, and what it was last told about it.
        self._uris: dict[str, str] = {}
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        self._announced: dict[str, str] = {}
        # Each is a `partial`, since pygls sets attributes on it.
        self.feature(lsp.INITIALIZED)(partial(self._start))
        self.feature(lsp.TEXT_DOCUMENT_DID_SAVE)(partial(self._saved))
        for method in _CHANGES:
            self.feature(method)(partial(self._changed))
        for method, handler, options in (
            (lsp.TEXT_DOCUMENT_COMPLETION, _complete, lsp.CompletionOptions(["."])),
            (lsp.TEXT_DOCUMENT_HOVER, _hover, None),
            (lsp.TEXT_DOCUMENT_DEFINITION, self._definition, None),
            (lsp.TEXT_DOCUMENT_CODE_ACTION, _fixes, lsp.CodeActionOptions([_QUICK_FIX])),
        ):
            self.feature(method, options)(partial(self._answer, handler))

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
        if self.files.catch_up(saved):
            self._publish()

    def _changed(self, params: Any) -> None:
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
        notices, problems = self.files.notices(), self.files.problems()
        for text in (each for each in notices if each not in self._announced):
            self.window_show_message(lsp.ShowMessageParams(lsp.MessageType[notices[text]], text))
        self._announced = notices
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

    def _lines(self, file: str) -> Positions:
        if (text := self.files.texts.get(file)) is None:
            try:
                text = read_file(file).decode("utf-8-sig", errors="replace")
            except OptionsError:  # Which is the problem that is to be shown.
                text = ""
        return Positions(text, self.workspace.position_codec.client_num_units)

    # Answering.

    def _answer(self, handler: Callable[[Any, Report, Positions], object], params: Any) -> object:
        """None for a file that is no config."""
        self._catch_up()
        file = os.path.realpath(uris.to_fs_path(params.text_document.uri) or "")
        if not (report := self.files.reports.get(file)):
            return None
        self.files.switch_to(report.project)
        return handler(params, report, self._lines(file))

    def _definition(
        self, params: lsp.DefinitionParams, report: Report, lines: Positions
    ) -> lsp.Location | None:
        if not (use := field_use_at(report, _offset(params.position, lines))):
            return None
        extension = getattr(use.field, "extension", None)
        name = extension.full_name if extension else f"{use.owner.full_name}.{use.field.name}"
        place = report.project.types.definitions.get(name)
        if not (place and os.path.isfile(file := os.path.realpath(place.file))):
            return None
        lines = self._lines(file)
        span = lines.span_of_name(place.line, name.rpartition(".")[2])
        return lsp.Location(self._uri(file), _range(*span, lines))


def _complete(params: lsp.CompletionParams, report: Report, lines: Positions) -> list[Any]:
    schema, offset = report.schema(), _offset(params.position, lines)
    return [
        lsp.CompletionItem(
            each.label,
            kind=lsp.CompletionItemKind.Field if each.colon else lsp.CompletionItemKind.EnumMember,
            tags=[lsp.CompletionItemTag.Deprecated] if each.is_deprecated else None,
            detail=each.facts or None,
            documentation=each.comment or None,
            text_edit=_edit(each.splice, lines),
        )
        for each in (suggestions(schema, report.text, offset, report.format) if schema else ())
    ]


def _hover(params: lsp.HoverParams, report: Report, lines: Positions) -> lsp.Hover | None:
    if not (use := field_use_at(report, _offset(params.position, lines))):
        return None
    text = lsp.MarkupContent(lsp.MarkupKind.PlainText, hover_text(report, use))
    return lsp.Hover(text, _range(use.span.start, use.span.end, lines))


def _fixes(params: lsp.CodeActionParams, report: Report, lines: Positions) -> list[lsp.CodeAction]:
    start, end = _offset(params.range.start, lines), _offset(params.range.end, lines)
    return [
        lsp.CodeAction(
            title,
            kind=_QUICK_FIX,
            diagnostics=[_diagnostic(problem, lines)],
            edit=lsp.WorkspaceEdit({params.text_document.uri: [_edit(x, lines) for x in splices]}),
        )
        for problem, title, splices in fixes(report, start, end)
    ]


def _offset(position: lsp.Position, lines: Positions) -> int:
    return lines.offset(position.line, position.character)


def _range(start: int, end: int, lines: Positions) -> lsp.Range:
    return lsp.Range(lsp.Position(*lines.position(start)), lsp.Position(*lines.position(end)))


def _edit(splice: Splice, lines: Positions) -> lsp.TextEdit:
    return lsp.TextEdit(_range(splice.start, splice.end, lines), splice.text)


def _diagnostic(problem: Problem, lines: Positions) -> lsp.Diagnostic:
    return lsp.Diagnostic(
        _range(*lines.span_of(problem), lines),
        str(Problem(problem.path, problem.message)),
        lsp.DiagnosticSeverity[problem.severity.title()],
        problem.code,
        source="optproto",
    )
