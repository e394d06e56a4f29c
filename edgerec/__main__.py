from edgerec.cli import main

main(prog_name="edgerec")
