//! The process that pmcstat starts in the command's place.
//!
//! pmcstat throws its child's exit status away, and shares its standard error with it. So its child is
//! pmcconv again, which fetches the user's standard error from `record` over a socket, runs the command,
//! and answers with how that ended. [`Supervisor`] is `record`'s end of the socket.

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags,
};
use rustix::process::{Pid, Signal, getpgrp, kill_process};
use signal_hook::consts::{SIGCHLD, SIGINT};
use signal_hook::iterator::Signals;
use std::ffi::OsString;
use std::fs::Permissions;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::time::Duration;
use tempfile::TempDir;

/// This first argument makes pmcconv a supervisor. It is no part of the command line that users see.
const SUPERVISE: &str = "__supervise";
const SOCKET_NAME: &str = "socket";
const PRIVATE_FOLDER_MODE: u32 = 0o700;
/// A terminal's Ctrl-C reaches the command directly, and it has this long to end before it gets another.
const INTERRUPT_DELAY: Duration = Duration::from_millis(200);

/// How the command ended.
pub enum CommandEnd {
    Ended(ExitStatus),
    NotStarted(io::Error),
    /// The supervisor went away without an answer.
    Unknown,
}

impl CommandEnd {
    fn encode(&self) -> String {
        match self {
            Self::Ended(status) => format!("status {}", status.into_raw()),
            Self::NotStarted(error) => format!("errno {}", error.raw_os_error().unwrap_or_default()),
            Self::Unknown => String::new(),
        }
    }

    fn decode(answer: &str) -> Self {
        match answer.split_once(' ').map(|(kind, number)| (kind, number.parse())) {
            Some(("status", Ok(status))) => Self::Ended(ExitStatus::from_raw(status)),
            Some(("errno", Ok(errno))) => Self::NotStarted(io::Error::from_raw_os_error(errno)),
            _ => Self::Unknown,
        }
    }
}

/// `record`'s end of the socket. None of its methods waits.
pub struct Supervisor {
    folder: TempDir,
    listener: UnixListener,
    connection: Option<UnixStream>,
    answer: Vec<u8>,
}

impl Supervisor {
    pub fn listen() -> io::Result<Self> {
        // A socket's path holds only about 100 bytes, which TMPDIR may use up.
        Self::listen_under(&std::env::temp_dir()).or_else(|_| Self::listen_under(Path::new("/tmp")))
    }

    fn listen_under(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("pmcconv-")
            .permissions(Permissions::from_mode(PRIVATE_FOLDER_MODE))
            .tempdir_in(parent)?;
        let listener = UnixListener::bind(folder.path().join(SOCKET_NAME))?;
        listener.set_nonblocking(true)?;
        Ok(Self { folder, listener, connection: None, answer: Vec::new() })
    }

    /// Returns what pmcstat is to run in place of `command`.
    pub fn wrap(&self, command: &[OsString]) -> io::Result<Vec<OsString>> {
        let mut words = vec![
            std::env::current_exe()?.into(),
            SUPERVISE.into(),
            self.folder.path().join(SOCKET_NAME).into(),
            getpgrp().as_raw_nonzero().to_string().into(),
        ];
        words.extend_from_slice(command);
        Ok(words)
    }

    pub fn has_started(&self) -> bool {
        self.connection.is_some()
    }

    /// Lets the command start once the supervisor asks, and returns how it ended if it has.
    pub fn poll(&mut self) -> io::Result<Option<CommandEnd>> {
        match self.read_answer() {
            Ok(()) => Ok(Some(CommandEnd::decode(&String::from_utf8_lossy(&self.answer)))),
            Err(error) => match error.kind() {
                io::ErrorKind::WouldBlock => Ok(None),
                io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Ok(Some(CommandEnd::Unknown)),
                _ => Err(error),
            },
        }
    }

    fn read_answer(&mut self) -> io::Result<()> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            None => {
                let (connection, _) = self.listener.accept()?;
                send_stderr(&connection)?;
                connection.set_nonblocking(true)?;
                self.connection.insert(connection)
            }
        };
        connection.read_to_end(&mut self.answer).map(drop)
    }
}

/// Acts as the supervisor if this process was started with the arguments of [`Supervisor::wrap`].
pub fn run_if_asked() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1);
    if words.next()? != SUPERVISE {
        return None;
    }
    let socket = PathBuf::from(words.next()?);
    let process_group = words.next()?.to_str()?.parse().ok()?;
    let mut command = Command::new(words.next()?);
    // pmcstat has a process group of its own, but the terminal belongs to that of `record`.
    command.args(words).process_group(process_group);
    Some(match supervise(&socket, command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("pmcconv: cannot supervise the command: {error}");
            ExitCode::FAILURE
        }
    })
}

fn supervise(socket: &Path, mut command: Command) -> io::Result<()> {
    let signals = Signals::new([SIGINT, SIGCHLD])?;
    let mut connection = UnixStream::connect(socket)?;
    let end = match command.stderr(receive_stderr(&connection)?).spawn() {
        Ok(child) => CommandEnd::Ended(wait_for(child, signals)?),
        Err(error) => CommandEnd::NotStarted(error),
    };
    connection.write_all(end.encode().as_bytes())
}

/// Waits for the command, and passes on the SIGINT with which pmcstat ends its child.
fn wait_for(mut child: Child, mut signals: Signals) -> io::Result<ExitStatus> {
    loop {
        let is_interrupted = signals.wait().any(|signal| signal == SIGINT);
        if is_interrupted {
            std::thread::sleep(INTERRUPT_DELAY);
        }
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if is_interrupted {
            // A command that has changed its user cannot be signalled, and `record` says that it still runs.
            let _ = kill_process(Pid::from_child(&child), Signal::INT);
        }
    }
}

fn send_stderr(connection: &UnixStream) -> io::Result<()> {
    let stderr = io::stderr();
    let descriptors = [stderr.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    // A descriptor travels only together with data.
    rustix::net::sendmsg(connection, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

fn receive_stderr(connection: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    rustix::net::recvmsg(connection, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    // The copy is closed on exec, so the command gets it only as its standard error.
    descriptor.ok_or_else(|| io::Error::other("the recording has ended"))?.try_clone()
}
