//! Runs a compiler within limits, since a few lines of macros can ask for any amount of time and memory.

use std::io::{self, Read};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use ir::Diagnostic;

const TIME_VARIABLE: &str = "SEAMLINE_COMPILE_TIME";
const USUAL_TIME: Duration = Duration::from_secs(60);
const MOST_MEMORY: u64 = 4 << 30;
const MOST_OUTPUT: u64 = 1 << 30;
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

pub(crate) enum Stopped {
    CannotRun(io::Error),
    /// The message goes on from the compiler's name.
    Exceeded(Diagnostic),
}

struct Limits {
    time: Duration,
    memory: u64,
    output: u64,
}

pub(crate) fn run_limited(command: &mut Command) -> Result<Output, Stopped> {
    let seconds = std::env::var(TIME_VARIABLE).ok().and_then(|text| text.parse().ok());
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(USUAL_TIME);
    run(command, &Limits { time, memory: MOST_MEMORY, output: MOST_OUTPUT })
}

/// The line in which a compiler says that the disk or the memory is full. Nothing follows from it about the code.
pub(crate) fn shortage(messages: &str) -> Option<Diagnostic> {
    const SIGNS: [&str; 5] =
        ["No space left on device", "quota exceeded", "File too large", "IO failure on output", "ERROR: out of memory"];
    let line = messages.lines().find(|line| SIGNS.iter().any(|sign| line.contains(sign)))?;
    let error = Diagnostic::new(format!("the compiler has no room to work: {}", line.trim()));
    Some(error.help("set SEAMLINE_CACHE and TMPDIR to folders with room"))
}

fn run(command: &mut Command, limits: &Limits) -> Result<Output, Stopped> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(Stopped::CannotRun)?;
    watch(&mut child, limits).inspect_err(|_| {
        let _ = child.kill().and_then(|()| child.wait());
    })
}

fn watch(child: &mut Child, limits: &Limits) -> Result<Output, Stopped> {
    let exceeded = |what: String| {
        Stopped::Exceeded(Diagnostic::new(what).help("look for a macro or an include that grows without bound"))
    };
    let start = Instant::now();
    let (sender, finished) = mpsc::channel();
    let pipes: [Option<Box<dyn Read + Send>>; 2] =
        [child.stdout.take().map(|pipe| Box::new(pipe) as _), child.stderr.take().map(|pipe| Box::new(pipe) as _)];
    for (index, pipe) in pipes.into_iter().flatten().enumerate() {
        let (sender, most) = (sender.clone(), limits.output);
        // Never joined: a process that the compiler started may keep the pipe open.
        let read = move || {
            let mut bytes = Vec::new();
            let _ = sender.send((index, pipe.take(most + 1).read_to_end(&mut bytes).map(|_| bytes)));
        };
        std::thread::Builder::new().spawn(read).map_err(Stopped::CannotRun)?;
    }
    let (mut streams, mut pause) = ([None, None], LONGEST_PAUSE);
    loop {
        if let [Some(stdout), Some(stderr)] = &mut streams
            && let Some(status) = child.try_wait().map_err(Stopped::CannotRun)?
        {
            return Ok(Output { status, stdout: std::mem::take(stdout), stderr: std::mem::take(stderr) });
        }
        if let Ok((index, bytes)) = finished.recv_timeout(pause) {
            let bytes = bytes.map_err(Stopped::CannotRun)?;
            if bytes.len() as u64 > limits.output {
                return Err(exceeded(format!("wrote more than {} MB", limits.output >> 20)));
            }
            streams[index] = Some(bytes);
            // A process closes its pipes just before it ends.
            pause = Duration::from_micros(100);
        } else if start.elapsed() > limits.time {
            let message = format!("took more than {} s", limits.time.as_secs_f64());
            return Err(Stopped::Exceeded(
                Diagnostic::new(message).help(format!("if it needs longer, set {TIME_VARIABLE} to the seconds")),
            ));
        } else if resident_bytes(child).is_some_and(|bytes| bytes > limits.memory) {
            return Err(exceeded(format!("needed more than {} MB of memory", limits.memory >> 20)));
        } else {
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

/// Known on Linux only.
fn resident_bytes(child: &Child) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE: Limits = Limits { time: USUAL_TIME, memory: MOST_MEMORY, output: MOST_OUTPUT };

    fn shell(script: &str, limits: Limits) -> Result<Output, String> {
        run(Command::new("sh").args(["-c", script]), &limits).map_err(|stopped| match stopped {
            Stopped::CannotRun(error) => error.to_string(),
            Stopped::Exceeded(error) => error.message,
        })
    }

    #[test]
    fn a_process_is_stopped_at_each_limit_and_only_there() {
        let output = shell("echo a; echo b >&2; exit 3", AMPLE).unwrap();
        assert_eq!((&output.stdout[..], &output.stderr[..], output.status.code()), (&b"a\n"[..], &b"b\n"[..], Some(3)));
        for script in ["exec sleep 100", "exec sleep 100 >&- 2>&-"] {
            let limits = Limits { time: Duration::from_millis(10), ..AMPLE };
            assert_eq!(shell(script, limits).unwrap_err(), "took more than 0.01 s");
        }
        assert_eq!(shell("exec yes", Limits { output: 1 << 20, ..AMPLE }).unwrap_err(), "wrote more than 1 MB");
        if cfg!(target_os = "linux") {
            assert!(shell("exec sleep 100", Limits { memory: 0, ..AMPLE }).unwrap_err().contains("of memory"));
        }
    }
}
