graphlens_fuzzer(trace graphlens::exporters graphlens::format)
graphlens_fuzzer(dot graphlens::core)
