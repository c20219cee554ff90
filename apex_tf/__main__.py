from apex_tf.cli.main import main

if __name__ == "__main__":  # A second process, which reads large files, imports this module too.
    main()
