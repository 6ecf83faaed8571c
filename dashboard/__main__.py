from dashboard.launcher import main

main()
