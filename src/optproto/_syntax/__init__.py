"""From a file to a document, with no schema. Each parser is imported when it is first needed."""
