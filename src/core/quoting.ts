/** Text as one word of a command line. */

export function shellQuote(text: string): string {
	return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** PowerShell also takes curly quotes as quotes. */
export function powerShellQuote(text: string): string {
	return `'${text.replace(/['‘’‚‛]/g, "$&$&")}'`;
}
