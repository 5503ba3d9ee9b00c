//! A walk through a script's syntax tree in the order of execution, taking every branch.

use std::rc::Rc;

use brush_parser::{
    Parser, ParserOptions,
    ast::{
        Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
        CompoundListItem, ExtendedTestExpr, IoFileRedirectTarget, IoRedirect, Pipeline,
        SeparatorOperator, SimpleCommand, Word,
    },
};

use super::{
    Invocation,
    options::Options,
    scope::Scope,
    words::{Expanded, UNKNOWN},
    wrappers::{self, program_name},
};

/// Of scripts and functions within each other, since either can call itself.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub struct Walk {
    found: Vec<Invocation>,
    depth: usize,
}

impl Walk {
    pub fn through(script: &str, mut scope: Scope) -> Vec<Invocation> {
        let mut walk = Self::default();
        walk.script(script, &mut scope);
        walk.found
    }

    fn deeper(&mut self, step: impl FnOnce(&mut Self)) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            step(self);
            self.depth -= 1;
        }
    }

    fn script(&mut self, script: &str, scope: &mut Scope) {
        self.deeper(|walk| {
            let program = Parser::new(script.as_bytes(), &ParserOptions::default()).parse_program();
            for list in program.iter().flat_map(|program| &program.complete_commands) {
                walk.list(list, scope);
            }
        });
    }

    fn list(&mut self, list: &CompoundList, scope: &mut Scope) {
        for CompoundListItem(pipelines, separator) in &list.0 {
            let scope = match separator {
                SeparatorOperator::Async => &mut scope.clone(),
                SeparatorOperator::Sequence => &mut *scope,
            };
            pipelines.iter().for_each(|(_, pipeline)| self.pipeline(pipeline, scope));
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, scope: &mut Scope) {
        match pipeline.seq.as_slice() {
            [only] => self.command(only, scope),
            stages => stages.iter().for_each(|stage| self.command(stage, &mut scope.clone())),
        }
    }

    fn command(&mut self, command: &Command, scope: &mut Scope) {
        match command {
            Command::Simple(simple) => self.simple(simple, scope),
            Command::Compound(compound, redirects) => {
                for redirect in redirects.iter().flat_map(|redirects| &redirects.0) {
                    self.redirect(redirect, scope);
                }
                self.compound(compound, scope);
            }
            Command::Function(function) => {
                let body = Rc::new(function.body.0.clone());
                scope.functions.insert(function.fname.value.clone(), body);
            }
            Command::ExtendedTest(test, _) => self.test(&test.expr, scope),
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr, scope: &Scope) {
        use ExtendedTestExpr::{And, BinaryTest, Not, Or, Parenthesized, UnaryTest};
        match test {
            And(left, right) | Or(left, right) => {
                self.test(left, scope);
                self.test(right, scope);
            }
            Not(inner) | Parenthesized(inner) => self.test(inner, scope),
            UnaryTest(_, word) => _ = self.word(word, scope),
            BinaryTest(_, left, right) => {
                self.word(left, scope);
                self.word(right, scope);
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, scope: &mut Scope) {
        match compound {
            CompoundCommand::Arithmetic(_) => {}
            CompoundCommand::ArithmeticForClause(each) => self.list(&each.body.list, scope),
            CompoundCommand::BraceGroup(group) => self.list(&group.list, scope),
            CompoundCommand::Subshell(subshell) => self.list(&subshell.list, &mut scope.clone()),
            CompoundCommand::Coprocess(job) => self.command(&job.body, &mut scope.clone()),
            CompoundCommand::ForClause(each) => {
                each.values.iter().flatten().for_each(|value| _ = self.word(value, scope));
                scope.assign(&format!("{}={UNKNOWN}", each.variable_name));
                self.list(&each.body.list, scope);
            }
            CompoundCommand::CaseClause(choice) => {
                self.word(&choice.value, scope);
                choice.cases.iter().flat_map(|case| &case.cmd).for_each(|l| self.list(l, scope));
            }
            CompoundCommand::IfClause(choice) => {
                let elses = choice.elses.iter().flatten();
                let elses = elses.flat_map(|branch| branch.condition.iter().chain([&branch.body]));
                for list in [&choice.condition, &choice.then].into_iter().chain(elses) {
                    self.list(list, scope);
                }
            }
            CompoundCommand::WhileClause(repeat) | CompoundCommand::UntilClause(repeat) => {
                self.list(&repeat.0, scope);
                self.list(&repeat.1.list, scope);
            }
        }
    }

    fn simple(&mut self, command: &SimpleCommand, scope: &mut Scope) {
        let mut input = None;
        let before = command.prefix.iter().flat_map(|prefix| &prefix.0);
        let assignments: Vec<_> = before.filter_map(|i| self.item(i, &mut input, scope)).collect();
        let mut words = Vec::from_iter(command.word_or_name.iter().map(|w| self.word(w, scope)));
        let after = command.suffix.iter().flat_map(|suffix| &suffix.0);
        words.extend(after.filter_map(|item| self.item(item, &mut input, scope)));

        if words.is_empty() {
            return assignments.iter().for_each(|assignment| scope.assign(assignment));
        }
        let mut child = scope.clone();
        assignments.iter().for_each(|assignment| child.assign(assignment));
        let words = wrappers::unwrap(&words, &mut child);
        let [name, args @ ..] = words.as_slice() else { return };
        if let Some(body) = scope.functions.get(name).cloned() {
            return self.deeper(|walk| walk.compound(&body, scope));
        }
        let operand = || Options::mixed(args, "").operands.first().copied();
        match program_name(name) {
            "cd" => scope.cd(operand()),
            "pushd" => scope.pushd(operand()),
            "popd" => scope.popd(),
            "export" | "declare" | "local" => args.iter().for_each(|arg| scope.assign(arg)),
            "eval" => self.script(&args.join(" "), scope),
            "sh" | "bash" | "dash" | "ksh" | "zsh" => {
                if let Some(script) = wrappers::script_of_shell(args, input.as_deref()) {
                    self.script(script, &mut child);
                }
            }
            program => self.found.push(Invocation {
                program: program.to_owned(),
                args: args.to_vec(),
                work_tree: child.variable("GIT_WORK_TREE"),
                dir: child.dir,
            }),
        }
    }

    /// The item's text if it is a word. A here-document's text goes to `input`.
    fn item(&mut self, item: &Item, input: &mut Option<String>, scope: &Scope) -> Option<String> {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => Some(self.word(word, scope)),
            Item::ProcessSubstitution(_, subshell) => {
                self.list(&subshell.list, &mut scope.clone());
                Some(UNKNOWN.into())
            }
            Item::IoRedirect(redirect) => {
                *input = self.redirect(redirect, scope).or(input.take());
                None
            }
        }
    }

    /// The text that the redirection feeds to its command, if the script holds that text.
    fn redirect(&mut self, redirect: &IoRedirect, scope: &Scope) -> Option<String> {
        match redirect {
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                Some(self.substitute(Expanded::here_document(&here.doc.value, scope), scope))
            }
            IoRedirect::HereDocument(_, here) => Some(here.doc.value.clone()),
            IoRedirect::HereString(_, word) => Some(self.word(word, scope)),
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, subshell)) => {
                self.list(&subshell.list, &mut scope.clone());
                None
            }
            IoRedirect::File(..) | IoRedirect::OutputAndError(..) => None,
        }
    }

    fn word(&mut self, word: &Word, scope: &Scope) -> String {
        self.substitute(Expanded::word(&word.value, scope), scope)
    }

    fn substitute(&mut self, expanded: Expanded, scope: &Scope) -> String {
        expanded.scripts.iter().for_each(|script| self.script(script, &mut scope.clone()));
        expanded.text
    }
}
