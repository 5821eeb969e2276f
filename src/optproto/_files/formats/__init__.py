"""The file formats, and the table that names them."""
