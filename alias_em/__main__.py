from alias_em.cli.main import main

if __name__ == "__main__":
    main(prog_name="alias-em")
