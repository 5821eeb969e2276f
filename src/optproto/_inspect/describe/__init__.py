"""A type, explained: in words, as a file to start from, and as a JSON Schema."""

from optproto._inspect.describe.json_schema import definitions, to_json_schema
from optproto._inspect.describe.summary import (
    about_choice,
    choices_of,
    comment_of,
    describe_fields,
    facts_of,
    implicit_default,
    rules_of,
    template,
    type_of,
)
