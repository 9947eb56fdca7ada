from whodecides.cli import main

main()
