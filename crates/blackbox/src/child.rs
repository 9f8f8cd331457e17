//! One process of a black box. Threads serve its pipes, so that none of them can block a run or fill the memory.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const LONGEST_LINE: u64 = 16 << 20;
const STDERR_BYTES: usize = 4096;
const STDERR_LINES: usize = 20;
const POLL: Duration = Duration::from_millis(20);
/// How long one sign of a process's end waits for the others.
const GRACE: Duration = Duration::from_millis(250);

/// Leads the process group, and kills it when its input closes, which happens however seamline ends.
const WARDEN: &str = "trap '' HUP INT QUIT TERM TSTP TTIN TTOU; read -r line; kill -s KILL 0";

pub struct Launch {
    /// What messages call it.
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

pub struct Child {
    process: process::Child,
    warden: Warden,
    requests: Option<Sender<String>>,
    lines: Receiver<String>,
    stderr: Arc<Mutex<VecDeque<u8>>>,
    stderr_reader: JoinHandle<()>,
}

pub enum Reply {
    /// It is not blank.
    Line(String),
    /// With no status, it has only closed its output.
    Ended(Option<ExitStatus>),
    Stalled,
    Interrupted,
}

struct Warden(process::Child);

impl Child {
    pub fn start(launch: &Launch) -> io::Result<Child> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WARDEN]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let warden = Warden(shell.process_group(0).spawn()?);
        let ((stdin, mut input), (output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let (requests, to_write) = mpsc::channel::<String>();
        thread::Builder::new().spawn(move || to_write.iter().try_for_each(|line| input.write_all(line.as_bytes())))?;
        let (sender, lines) = mpsc::sync_channel(1);
        thread::Builder::new().spawn(move || read_lines(output, &sender))?;
        let tail = Arc::new(Mutex::new(VecDeque::new()));
        let shared = tail.clone();
        let stderr_reader = thread::Builder::new().spawn(move || keep_tail(errors, &shared))?;
        let mut command = Command::new(&launch.program);
        command.args(&launch.arguments).stdin(stdin).stdout(stdout).stderr(stderr);
        let process = command.process_group(warden.0.id() as i32).spawn()?;
        Ok(Child { process, warden, requests: Some(requests), lines, stderr: tail, stderr_reader })
    }

    /// A process that no longer reads shows that in its reply.
    pub fn send(&self, line: &str) {
        let _ = self.requests.as_ref().map(|requests| requests.send(format!("{line}\n")));
    }

    pub fn close_input(&mut self) {
        self.requests = None;
    }

    /// A line that it has printed already.
    pub fn pending_line(&self) -> Option<String> {
        self.lines.try_recv().ok()
    }

    pub fn reply(&mut self, timeout: Duration, interrupt: &AtomicBool) -> Reply {
        let start = Instant::now();
        loop {
            match self.lines.recv_timeout(POLL) {
                Ok(line) => return Reply::Line(line),
                Err(RecvTimeoutError::Disconnected) => return Reply::Ended(self.status()),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if interrupt.load(Ordering::Relaxed) {
                return Reply::Interrupted;
            }
            // A process that it started may be holding the pipe open.
            if let Ok(Some(status)) = self.process.try_wait()
                && !status.success()
            {
                return self.lines.recv_timeout(GRACE).map_or(Reply::Ended(Some(status)), Reply::Line);
            }
            if start.elapsed() >= timeout {
                return Reply::Stalled;
            }
        }
    }

    fn status(&mut self) -> Option<ExitStatus> {
        wait_until(4 * GRACE, || !matches!(self.process.try_wait(), Ok(None)));
        self.process.try_wait().ok().flatten()
    }

    /// Lets it end by itself, if it is quick, so that it can remove its files.
    pub fn dismiss(mut self) {
        self.close_input();
        wait_until(GRACE, || !matches!(self.process.try_wait(), Ok(None)));
    }

    /// Kills it, and gives the last lines of its stderr.
    pub fn last_words(mut self) -> String {
        self.kill();
        wait_until(GRACE, || self.stderr_reader.is_finished());
        let mut tail = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        let text = String::from_utf8_lossy(tail.make_contiguous());
        let lines: Vec<&str> = text.trim().lines().collect();
        lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n")
    }

    fn kill(&mut self) {
        self.warden.kill_group();
        // It may have left the group.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Warden {
    fn kill_group(&mut self) {
        // Waiting closes its input.
        let _ = self.0.wait();
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        self.kill_group();
    }
}

fn wait_until(most: Duration, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < most {
        thread::sleep(Duration::from_millis(1));
    }
}

/// A line that is too long is cut, and so is no JSON.
fn read_lines(output: impl Read, lines: &SyncSender<String>) {
    let (mut reader, mut bytes) = (BufReader::new(output), Vec::new());
    while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).is_ok_and(|count| count > 0) {
        let line = bytes.trim_ascii();
        if !line.is_empty() && lines.send(String::from_utf8_lossy(line).into()).is_err() {
            return;
        }
        bytes.clear();
    }
}

fn keep_tail(mut errors: impl Read, tail: &Mutex<VecDeque<u8>>) {
    let mut buffer = [0; STDERR_BYTES];
    while let Ok(count @ 1..) = errors.read(&mut buffer) {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend(&buffer[..count]);
        let excess = tail.len().saturating_sub(STDERR_BYTES);
        tail.drain(..excess);
    }
}
