// Writes the manual page and the shells' completions, from the help of the executable itself.
//
// usage: manual.mjs EXECUTABLE FOLDER
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { bash, fish, zsh } from "./completions.mjs";

const [executable, folder] = process.argv.slice(2);
const ask = (...words) => JSON.parse(execFileSync(executable, [...words, "--json"], { encoding: "utf8" }));
const commands = ask("--help").commands.map(({ name }) => ask(...name.split(" "), "--help"));

const roff = (text) => `\\&${text.replaceAll("\\", "\\e").replaceAll("-", "\\-")}`;

function entry(option) {
  const spelling = option.flag ? [option.short && `${option.short},`, option.flag, option.value] : [option.variable];
  const notes = [option.default && `default: ${option.default}`, option.flag && option.variable].filter(Boolean);
  const words = option.help + (notes.length > 0 ? ` (${notes.join("; ")})` : "");
  return `.TP\n\\fB${roff(spelling.filter(Boolean).join(" "))}\\fP\n${roff(words)}`;
}

const section = (command) =>
  [
    `.SS ${roff(`tallyrod ${command.usage}`)}`,
    `${roff(command.summary)}.`,
    ...[...command.options, ...command.connections].map(entry),
    `.PP\nExample:\n.RS\n${roff(command.example)}\n.RE`,
  ].join("\n");

const page = `.TH TALLYROD 1 "" "tallyrod ${ask("--version").version}"
.nh
.ad l
.SH NAME
tallyrod \\- agents hire, pay and judge one another, inside limits they cannot exceed
.SH SYNOPSIS
\\fBtallyrod\\fP \\fICOMMAND\\fP [\\fIOPTIONS\\fP]
.SH DESCRIPTION
One program plays every role: wallet, node, gate, agent and evidence kernel.
\\fBtallyrod dev \\-\\-demo\\fP runs them all on a local chain.
.PP
A setting comes from its flag, or else its variable, or else the config file, whose keys are the flags' names with
underscores. A secret has no flag.
.SH OPTIONS FOR EVERY COMMAND
${commands[0].common.map(entry).join("\n")}
.SH COMMANDS
${commands.map(section).join("\n")}
.SH EXIT STATUS
0 done; 1 failed; 2 bad usage or input; 3 denied by a Pact; 4 waiting for the owner's approval; 5 a service is
unreachable.
.SH FILES
.TP
.I ~/.config/tallyrod/config.json
The config file, unless another is given.
.TP
.I ~/.local/share/tallyrod
The wallet and the evidence kernel.
.TP
.I ~/.local/state/tallyrod
The state of nodes, gates and agents, and the local chain.
.SH SEE ALSO
The manual is in share/doc/tallyrod, and the examples in share/tallyrod, under the prefix that it was installed to.
`;

mkdirSync(folder, { recursive: true });
for (const [shell, write] of Object.entries({ bash, zsh, fish })) {
  writeFileSync(`${folder}/tallyrod.${shell}`, write(commands));
}
writeFileSync(`${folder}/tallyrod.1`, page);
