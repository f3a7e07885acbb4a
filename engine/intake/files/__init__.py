"""Files to cells of text: containers, formats and limits."""
