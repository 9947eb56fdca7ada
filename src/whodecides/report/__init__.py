"""The page, the result and the house style that every feature uses."""
