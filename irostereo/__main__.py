from irostereo.cli import main

main()
