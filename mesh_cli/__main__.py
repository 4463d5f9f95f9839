from mesh_cli.main import main

main()
