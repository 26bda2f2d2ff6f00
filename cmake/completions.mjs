// Shell completions, from the commands' help. Each script has a table of what may follow a command's first words.

/** Maps "", "job" and "job post" to the words and flags that may come next. */
function table(commands) {
  const next = new Map();
  const add = (path, words) => next.set(path, [...new Set([...(next.get(path) ?? []), ...words])]);
  for (const { name, options, connections, common } of commands) {
    const words = name.split(" ");
    for (const [index, word] of words.entries()) add(words.slice(0, index).join(" "), [word]);
    add(name, [...options, ...connections, ...common].map(({ flag }) => flag).filter(Boolean));
  }
  return next;
}

const valued = (commands) => [
  ...new Set(
    commands
      .flatMap(({ options, connections, common }) => [...options, ...connections, ...common])
      .filter(({ flag, value }) => flag && value)
      .map(({ flag }) => flag),
  ),
];

// For bash and zsh: sets `offered` from the words before the cursor. With nothing offered, files are.
const chooser = (commands) => `_tallyrod_after() {
    case $1 in
${[...table(commands)].map(([path, words]) => `    "${path}") offered="${words.join(" ")}" ;;`).join("\n")}
    *) return 1 ;;
    esac
}

_tallyrod_choose() {
    local typed="" word=""
    _tallyrod_after ""
    for word in "$@"; do
        _tallyrod_after "\${typed:+$typed }$word" && typed="\${typed:+$typed }$word"
    done
    case $word in
    ${valued(commands).join(" | ")}) offered="" ;;
    esac
}`;

export const bash = (commands) => `${chooser(commands)}

_tallyrod() {
    local offered word current=\${COMP_WORDS[COMP_CWORD]}
    _tallyrod_choose "\${COMP_WORDS[@]:1:COMP_CWORD-1}"
    COMPREPLY=()
    for word in $offered; do
        if [[ $word == "$current"* && ($word != -* || $current == -*) ]]; then
            COMPREPLY+=("$word")
        fi
    done
}

complete -o default -F _tallyrod tallyrod
`;

export const zsh = (commands) => `#compdef tallyrod

${chooser(commands)}

local offered
_tallyrod_choose "\${(@)words[2,CURRENT-1]}"
local -a choices=(\${=offered})
[[ $PREFIX == -* ]] || choices=(\${choices:#-*})
compadd -a choices || _files
`;

export function fish(commands) {
  const takesValue = new Set(valued(commands));
  const lines = [...table(commands)].flatMap(([path, words]) => {
    const names = words.filter((word) => !word.startsWith("-"));
    const flags = words.filter((word) => word.startsWith("-"));
    return [
      ...(names.length > 0 ? [`complete -c tallyrod -n '__tallyrod_is "${path}"' -f -a '${names.join(" ")}'`] : []),
      ...flags.map(
        (flag) =>
          `complete -c tallyrod -n '__tallyrod_in "${path}"' -l ${flag.slice(2)}${takesValue.has(flag) ? " -r" : ""}`,
      ),
    ];
  });
  return `function __tallyrod_is
    set -l words (commandline -opc)
    test "$words[2..]" = "$argv[1]"
end

function __tallyrod_in
    set -l words (commandline -opc)
    string match -q -- "$argv[1] *" "$words[2..] "
end

${lines.join("\n")}
`;
}
