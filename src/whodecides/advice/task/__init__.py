"""The task of the advice study: the dots, the observer and the adviser."""
