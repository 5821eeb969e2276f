"""A type, explained: in words, as a file to start from, and as a JSON Schema."""

from optproto._describe.json_schema import definitions, to_json_schema
from optproto._describe.listings import describe_fields, template
from optproto._describe.summary import comment_of, rules_of, type_of
