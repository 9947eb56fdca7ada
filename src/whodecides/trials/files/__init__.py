"""From files of any format to cells of text that remember where they were."""
