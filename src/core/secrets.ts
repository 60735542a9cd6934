/** What looks like a secret, and how to show text without it. */

export const MASK = "••••••";

/** These end a word, as in `APIKEY`. */
const SECRET_ENDING = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?\d*(_|$)|_PWD$/;
/** These count only as whole words, unlike `AUTHOR` or `PATH`. */
const SECRET_WORD = /(^|_)(AUTH|AUTHORIZATION|BEARER|PASS|PAT|JWT|DSN|COOKIE|WEBHOOK|CONNECTION_STRING)(_|$)/;
const PASSWORD_IN_URL = /:\/\/[^\s/@:]*:[^\s/@]+@/;
const KNOWN_TOKEN = /PRIVATE KEY-----|^(sk-|[sr]k_live_|gh[opsu]_|github_pat_|glpat-|xox[abp]-)[\w-]{16}/;
/** Inside other text, only a longer run with more digits is taken for a key: masking a name would hide what runs. */
const RANDOM_TEXT = /(?<![\w-])(?=(?:[a-z_-]{0,64}\d){3})[\w-]{24,}/gi;

/** Whether a variable, header, flag or query parameter of this name would hold a secret. */
export function isSecretName(name: string): boolean {
	const words = name
		.replace(/([a-z])([A-Z])/g, "$1_$2")
		.replace(/\W+/g, "_")
		.toUpperCase();
	return SECRET_ENDING.test(words) || SECRET_WORD.test(words);
}

/** Whether a value is a secret under any name: a URL with a password, a private key or a well-known kind of token. */
export function isSecretValue(value: string): boolean {
	return PASSWORD_IN_URL.test(value) || KNOWN_TOKEN.test(value);
}

/** Whether a value is a path, an address or an email address. */
export function isPlace(value: string): boolean {
	return /^([/.~]|[a-z]:\\|\w+:\/\/)|^[\w.+-]+@[\w-]+\.[a-z.]+$/i.test(value);
}

/** Whether a whole value is a long run of letters and digits, or a UUID. */
export function looksRandom(value: string): boolean {
	if (value.length < 16 || /\s/.test(value) || isPlace(value)) return false;
	return value.split(/[^a-z\d]/i).some((run) => run.length >= 12 && /\d/.test(run));
}

/** `text` without its random runs, such as a key in an address's path. */
export function maskRandomText(text: string): string {
	return text.replace(RANDOM_TEXT, MASK);
}

/** `text` without the user and password of any address in it. An "@" after "?", "#" or "\" is past the host. */
export function maskUserInfo(text: string): string {
	return text.replace(/\/\/[^/?#\\]*@/g, `//${MASK}@`);
}

/** A command's arguments without their secrets: `--token X`, `--token=X`, `TOKEN=X` and `Authorization: X`. */
export function maskArguments(args: readonly string[]): string[] {
	return args.map((arg, index) => {
		const flag = args[index - 1] ?? "";
		if (/^-[^=]*$/.test(flag) && isSecretName(flag) && !arg.startsWith("--")) return MASK;
		const label = [...arg.matchAll(/([\w-]{1,100})[=:] ?/g)].find(([, name = ""]) => isSecretName(name));
		const shown = maskUserInfo(label ? arg.slice(0, label.index) + label[0] + MASK : arg);
		return KNOWN_TOKEN.test(shown) ? MASK : shown;
	});
}
