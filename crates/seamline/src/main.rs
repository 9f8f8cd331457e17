fn main() -> std::process::ExitCode {
    seamline::__main()
}
