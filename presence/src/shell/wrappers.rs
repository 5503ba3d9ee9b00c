//! Programs whose job is to run another.

use super::{options::Options, scope::Scope, words::UNKNOWN};

struct Wrapper {
    name: &'static str,
    /// The options that take a value.
    valued: &'static str,
    /// The options whose value is the directory to run in.
    chdir: &'static str,
    /// The options with which nothing is run.
    inert: &'static str,
    /// How many operands of its own come before the command.
    operands: usize,
    /// Whether it gives the command further operands.
    appends: bool,
}

const PLAIN: Wrapper =
    Wrapper { name: "", valued: "", chdir: "", inert: "", operands: 0, appends: false };

const WRAPPERS: [Wrapper; 14] = [
    Wrapper { name: "builtin", ..PLAIN },
    Wrapper { name: "command", inert: "-v -V", ..PLAIN },
    Wrapper { name: "doas", valued: "-u -C", ..PLAIN },
    Wrapper { name: "env", valued: "-u --unset -C --chdir", chdir: "-C --chdir", ..PLAIN },
    Wrapper { name: "exec", valued: "-a", ..PLAIN },
    Wrapper { name: "flock", valued: "-w --timeout -E", operands: 1, ..PLAIN },
    Wrapper { name: "nice", valued: "-n --adjustment", ..PLAIN },
    Wrapper { name: "nohup", ..PLAIN },
    Wrapper { name: "setsid", ..PLAIN },
    Wrapper { name: "stdbuf", valued: "-i -o -e", ..PLAIN },
    Wrapper {
        name: "sudo",
        valued: "-u --user -g --group -p --prompt -C -T -D --chdir",
        chdir: "-D --chdir",
        inert: "-l --list -e --edit",
        ..PLAIN
    },
    Wrapper { name: "time", valued: "-f --format -o --output", ..PLAIN },
    Wrapper { name: "timeout", valued: "-k --kill-after -s --signal", operands: 1, ..PLAIN },
    Wrapper { name: "xargs", valued: "-a -d -E -I -L -n -P -s", appends: true, ..PLAIN },
];

/// The command that `words` run in the end. What the wrappers change goes into `scope`.
pub fn unwrap(mut words: &[String], scope: &mut Scope) -> Vec<String> {
    let mut appended = Vec::new();
    while let [first, args @ ..] = words
        && let Some(wrapper) = WRAPPERS.iter().find(|wrapper| wrapper.name == program_name(first))
    {
        let (options, rest) = Options::leading(args, wrapper.valued);
        if options.has(wrapper.inert) {
            return Vec::new();
        }
        appended.extend(wrapper.appends.then(|| UNKNOWN.to_string()));
        options.values(wrapper.chdir).for_each(|dir| scope.cd(Some(dir)));
        words = rest.get(wrapper.operands..).unwrap_or_default();
        while let [assignment, rest @ ..] = words
            && assignment.contains('=')
        {
            scope.assign(assignment);
            words = rest;
        }
    }
    [words, &appended].concat()
}

/// The script that a shell with these arguments runs: that of `-c`, or else its input.
pub fn script_of_shell<'a>(args: &'a [String], input: Option<&'a str>) -> Option<&'a str> {
    let (options, operands) = Options::leading(args, "-o -O --rcfile --init-file");
    match operands.first() {
        _ if options.has("-n") => None,
        Some(script) if options.has("-c") => Some(script),
        Some(_) if !options.has("-s") => None,
        _ => input,
    }
}

pub fn program_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
