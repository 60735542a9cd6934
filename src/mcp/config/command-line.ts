/** Splits on spaces outside quotes. A backslash is an ordinary character, as in a Windows path. */
export function splitWords(line: string): string[] {
	const words = line.match(/(?:"[^"]*"|(?<![^\s=])'[^']*'|\S)+/g) ?? [];
	return words.map((word) => word.replace(/"([^"]*)"|(?<![^=])'([^']*)'/g, "$1$2"));
}
