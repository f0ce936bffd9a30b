fn main() -> std::process::ExitCode {
    probe_host::main()
}
