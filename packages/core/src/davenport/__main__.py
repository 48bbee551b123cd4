from davenport.launch import main

main()
