//! A child process that is written to and read from without ever blocking past a deadline.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::time::{Duration, Instant};

/// The solver echoes this after each reply.
const END: &str = "end-of-reply";
const LONGEST_REPLY: usize = 1 << 24;
/// How soon an interrupt is noticed.
const POLL: Duration = Duration::from_millis(20);

/// Killed and reaped when it is dropped.
pub(super) struct Process {
    child: Child,
    requests: Sender<String>,
    lines: Receiver<String>,
}

impl Process {
    pub fn start(program: &Path, arguments: &[&str]) -> Option<Process> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let ((requests, pending), (sender, lines)) = (channel::<String>(), sync_channel(64));
        let mut process = Process { child: command.spawn().ok()?, requests, lines };
        let (mut input, mut output) = (process.child.stdin.take()?, BufReader::new(process.child.stdout.take()?));
        let write = move || pending.iter().try_for_each(|text| input.write_all(text.as_bytes()));
        let read = move || {
            loop {
                let mut line = String::new();
                let length = output.by_ref().take(LONGEST_REPLY as u64).read_line(&mut line).unwrap_or(0);
                if length == 0 || sender.send(line).is_err() {
                    break;
                }
            }
        };
        std::thread::Builder::new().spawn(write).ok()?;
        std::thread::Builder::new().spawn(read).ok()?;
        Some(process)
    }

    /// All that the commands print. After `None`, the process is of no more use.
    pub fn ask(&mut self, commands: &str, deadline: Instant, interrupt: &AtomicBool) -> Option<String> {
        self.requests.send(format!("{commands}\n(echo \"{END}\")\n")).ok()?;
        let mut reply = String::new();
        while reply.len() < LONGEST_REPLY && !interrupt.load(Ordering::Relaxed) {
            match self.lines.recv_timeout(deadline.checked_duration_since(Instant::now())?.min(POLL)) {
                Ok(line) if line.trim().trim_matches('"') == END => return Some(reply),
                Ok(line) => reply.push_str(&line),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        None
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process has gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
