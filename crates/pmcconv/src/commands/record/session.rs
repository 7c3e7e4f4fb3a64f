//! One run of pmcstat, from its start until it and the command have ended.

use super::supervisor::{CommandEnd, Supervisor};
use crate::output::signals::StopRequests;
use rustix::process::{Pid, Signal, kill_process};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// SIGINT kills pmcstat until it has started its counters, which it does just after it creates the log.
const SETTLING_TIME: Duration = Duration::from_millis(200);
/// A pmcstat that has made no log after this long is signalled all the same.
const STARTING_LIMIT: Duration = Duration::from_secs(2);
/// After this long, a further Ctrl-C kills a pmcstat that does not end.
const CLOSING_TIME: Duration = Duration::from_secs(3);
/// An interrupted command has this long to end before the picture is made without it.
const COMMAND_ENDING_LIMIT: Duration = Duration::from_secs(3);

/// What to record.
pub struct Request<'a> {
    /// This is pmcstat with its options, but without the command.
    pub pmcstat: Command,
    pub command: &'a [OsString],
    /// The log that the options name, which must not exist yet.
    pub log: &'a Path,
    pub duration: Option<Duration>,
}

/// How a recording ended.
pub struct Ending {
    pub status: ExitStatus,
    /// What pmcstat wrote to standard error.
    pub messages: String,
    /// Whether a signal or the duration ended the recording.
    pub was_stopped: bool,
    pub command: CommandState,
}

pub enum CommandState {
    /// There is no command, or pmcstat did not come to start it.
    NotRun,
    Running,
    Over(CommandEnd),
}

pub struct Session<'a> {
    pmcstat: Child,
    /// This is a file because a pipe would stay open as long as the command runs.
    messages: File,
    supervisor: Option<Supervisor>,
    command: CommandState,
    stop_requests: &'a StopRequests,
    was_stopped: bool,
}

impl<'a> Session<'a> {
    /// Records until the target ends, the duration is over or a stop is requested. `announce` is called
    /// once pmcstat has accepted its options.
    pub fn record(
        mut request: Request<'_>,
        stop_requests: &'a StopRequests,
        announce: impl FnOnce(),
    ) -> io::Result<Ending> {
        let supervisor = if request.command.is_empty() { None } else { Some(Supervisor::listen()?) };
        if let Some(supervisor) = &supervisor {
            request.pmcstat.args(supervisor.wrap(request.command)?);
        }
        let messages = tempfile::tempfile().or_else(|_| tempfile::tempfile_in("."))?;
        // In our process group, the SIGTERM of `timeout` would kill pmcstat before it closed the log.
        let pmcstat = request.pmcstat.process_group(0).stderr(messages.try_clone()?).spawn()?;
        let command = CommandState::NotRun;
        let mut session = Self { pmcstat, messages, supervisor, command, stop_requests, was_stopped: false };

        let waited = session.wait_for_start(request.log).and_then(|()| {
            if session.is_recording()? {
                announce();
            }
            session.wait_for_end(request.duration)
        });
        // Even after an error, pmcstat must not go on filling the disk.
        let status = session.stop()?;
        waited?;
        session.wait_for_command()?;
        session.into_ending(status)
    }

    fn is_recording(&mut self) -> io::Result<bool> {
        Ok(self.pmcstat.try_wait()?.is_none())
    }

    /// pmcstat has started once there is a log, or once the command has.
    fn wait_for_start(&mut self, log: &Path) -> io::Result<()> {
        let spawned = Instant::now();
        while self.is_recording()? && !log.exists() && spawned.elapsed() < STARTING_LIMIT {
            self.poll_command()?;
            if !matches!(self.command, CommandState::NotRun) {
                break;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    fn wait_for_end(&mut self, duration: Option<Duration>) -> io::Result<()> {
        let started = Instant::now();
        while self.is_recording()? {
            self.poll_command()?;
            let elapsed = started.elapsed();
            let is_due = self.stop_requests.count() > 0 || duration.is_some_and(|limit| elapsed >= limit);
            if is_due && elapsed >= SETTLING_TIME {
                self.was_stopped = !matches!(self.command, CommandState::Over(_));
                break;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    /// Ends pmcstat, if it still runs, with the one signal on which it closes the log.
    fn stop(&mut self) -> io::Result<ExitStatus> {
        if self.is_recording()? {
            kill_process(Pid::from_child(&self.pmcstat), Signal::INT)?;
        }
        let signalled = Instant::now();
        let mut requests_seen = self.stop_requests.count();
        while self.is_recording()? {
            if signalled.elapsed() < CLOSING_TIME {
                requests_seen = self.stop_requests.count();
            } else if self.stop_requests.count() > requests_seen {
                self.pmcstat.kill()?;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        self.pmcstat.wait()
    }

    /// pmcstat does not wait for its child. If pmcstat ended early by itself, the command may finish its work.
    fn wait_for_command(&mut self) -> io::Result<()> {
        let mut stopped_at = None;
        self.poll_command()?;
        while matches!(self.command, CommandState::Running) {
            let is_stopped = self.was_stopped || self.stop_requests.count() > 0;
            if is_stopped && stopped_at.get_or_insert_with(Instant::now).elapsed() >= COMMAND_ENDING_LIMIT {
                break;
            }
            std::thread::sleep(POLL_INTERVAL);
            self.poll_command()?;
        }
        Ok(())
    }

    fn poll_command(&mut self) -> io::Result<()> {
        let Some(supervisor) = &mut self.supervisor else { return Ok(()) };
        if let Some(end) = supervisor.poll()? {
            self.command = CommandState::Over(end);
            self.supervisor = None;
        } else if supervisor.has_started() {
            self.command = CommandState::Running;
        }
        Ok(())
    }

    fn into_ending(mut self, status: ExitStatus) -> io::Result<Ending> {
        let mut messages = Vec::new();
        self.messages.rewind()?;
        self.messages.read_to_end(&mut messages)?;
        Ok(Ending {
            status,
            messages: String::from_utf8_lossy(&messages).into_owned(),
            was_stopped: self.was_stopped || self.stop_requests.count() > 0,
            command: self.command,
        })
    }
}
