"""What a change to a schema does to its files and programs, and bringing the files up to date.

`versions` finds the old schema, and pairs its fields with the new one's.
`schema_changes` compares the two schemas, and `meaning` what one file says under each.
`migration` edits the files, where `retired_words` finds something to respell or a default changed.
"""
