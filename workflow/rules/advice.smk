rule advice:
    input:
        [],
