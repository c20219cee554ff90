from apex_tf.cli.main import main

main()
