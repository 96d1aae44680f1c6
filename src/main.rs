//! The `lustrate` command.

fn main() -> std::process::ExitCode {
    lustrate::command_line()
}
