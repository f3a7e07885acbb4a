"""The report: its content, and that as one HTML file or as a workbook."""
