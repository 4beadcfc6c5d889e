graphlens_fuzzer(model graphlens::planner)
