<?xml version="1.0" encoding="UTF-8"?>
<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
  xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0">
<office:body><office:spreadsheet><table:table table:name="Claims">
<table:table-row><table:table-cell office:value-type="string"><text:p>claim</text:p></table:table-cell><table:table-cell office:value-type="string"><text:p>date</text:p></table:table-cell></table:table-row>
<table:table-row><table:table-cell office:value-type="string"><text:p>The ferry left at noon.</text:p></table:table-cell><table:table-cell office:value-type="string"><text:p>Mon Apr 13 09:00:00 UTC 2026</text:p></table:table-cell></table:table-row>
</table:table></office:spreadsheet></office:body>
</office:document-content>
