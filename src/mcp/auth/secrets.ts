/**
 * The secrets that one server was given. Errors and logs lose whatever may be one. Results lose only what surely is,
 * since a header such as `X-Project-Key: PLATFORM` holds a word that results rightly repeat.
 */
import { unescape as percentDecode } from "node:querystring";
import { isRecord } from "../../core/args.ts";
import { isPlace, isSecretName, isSecretValue, looksRandom } from "../../core/secrets.ts";

const MARK = "[secret]";
/** Hiding anything shorter would garble ordinary text. */
const MIN_SUSPECT_LENGTH = 6;
const MIN_SURE_LENGTH = 8;

/** Names that say whose or where a secret is, as `X-Auth-Email` and `TOKEN_FILE` do. */
const DESCRIBES_SECRET = /(email|user|name|id|ur[il]|host|domain|path|file|dir|type|mode|method|provider)$/i;
/** Names such as `X-Project-Key`, `X-Auth-Org` and `MAX_TOKENS`, whose value is a secret only if it looks like one. */
const LABEL = /(project|space|tenant|org|team|board|issue|repo|site|partition|sort|cache|public).?key|^max|limit|ttl/i;
const AUTH_DETAIL = /auth[-_](?!.*(key|token|secret|pass|header|code|cookie))/i;

/** A name with its value inside a shell line, a connection string or JSON. */
const NAMED_VALUE =
	/(?<![\w-])(?:([\w-]{1,100})(?:=|": *)|(--?[\w-]{1,100}) +(?!-))(?="([^"]*)"|'([^']*)'|([^\s;&]+))/g;
/** Also where an unescaped `#`, `/` or `@` in it keeps the address from being parsed. */
const PASSWORD_IN_ADDRESS = /:\/\/[^\s:/@]*:(?!\d+\/)(\S+)@/;

const isWord = (value: string): boolean => value.length <= 15 && /^(\p{Lu}?\p{Ll}+|\p{Lu}+)$/u.test(value);

function namesSecret(name: string, value: string): boolean {
	if (!isSecretName(name) || DESCRIBES_SECRET.test(name)) return false;
	return looksRandom(value) || !(LABEL.test(name) || AUTH_DETAIL.test(name));
}

/** As it is, and as an address or a JSON string would hold it. */
const spellingsOf = (secret: string): string[] => [
	secret,
	encodeURIComponent(secret.toWellFormed()),
	encodeURI(secret.toWellFormed()),
	JSON.stringify(secret).slice(1, -1),
];

function mask(text: string, secrets: Set<string>): string {
	const longestFirst = [...secrets].sort((a, b) => b.length - a.length);
	return longestFirst.reduce((masked, secret) => masked.replaceAll(secret, MARK), text);
}

export class Secrets {
	private readonly sure = new Set<string>();
	/** Includes the sure ones. */
	private readonly suspected = new Set<string>();

	/** For a value that is known to be a secret, such as a token. */
	add(secret: string | undefined): void {
		if (!secret) return;
		this.suspect(secret);
		if (secret.length < MIN_SURE_LENGTH) return;
		for (const spelling of spellingsOf(secret)) this.sure.add(spelling);
	}

	/** Judges the value of a variable, header, flag or parameter, and each named value inside it. */
	inspect(name: string, written: string): void {
		this.judge(name, written);
		for (const [, key, flag, doubleQuoted, singleQuoted, bare] of written.matchAll(NAMED_VALUE)) {
			this.judge(key ?? flag ?? "", doubleQuoted ?? singleQuoted ?? bare ?? "");
		}
		this.addPassword(PASSWORD_IN_ADDRESS.exec(written)?.[1] ?? "");
	}

	/** For a value that the user kept out of the entry, in a variable or a command, perhaps for its secrecy. */
	inspectIndirect(name: string, value: string): void {
		this.inspect(name, value);
		const isOrdinary = isWord(value) || isPlace(value) || /\s/.test(value);
		if (!isOrdinary && !DESCRIBES_SECRET.test(name) && !LABEL.test(name)) this.suspect(value);
	}

	/** Takes `--token X`, `--token=X`, `TOKEN=X`, `Authorization: X` and addresses. */
	inspectArguments(args: string[]): void {
		for (const [index, arg] of args.entries()) {
			const flag = args[index - 1] ?? "";
			const isFlagsValue = /^-[^=]*$/.test(flag) && !arg.startsWith("--");
			this.inspect(isFlagsValue ? flag : "", arg);
			const [, name, value] = /^([\w-]+)(?:=|:(?!\/\/))(.+)$/s.exec(arg) ?? [];
			if (name && value) this.inspect(name, value);
		}
	}

	/** For a variable that a process merely inherits. */
	inspectInherited(name: string, value: string): void {
		if (namesSecret(name, value) && !isWord(value) && !isPlace(value)) this.suspect(value);
	}

	/** For errors, logs and progress. */
	readonly redact = (text: string): string => mask(text, this.suspected);

	/** A copy of a server's answer without secrets. One that reports a failure is treated as an error. */
	redactResult<Result>(result: Result): Result {
		const secrets = isRecord(result) && result.isError ? this.suspected : this.sure;
		if (secrets.size === 0) return result;
		const clean = (value: unknown): unknown => {
			if (typeof value === "string") return mask(value, secrets);
			if (Array.isArray(value)) return value.map(clean);
			if (!isRecord(value)) return value;
			return Object.fromEntries(Object.entries(value).map(([key, field]) => [mask(key, secrets), clean(field)]));
		};
		return clean(result) as Result;
	}

	/** By its name and its looks. */
	private judge(name: string, written: string): void {
		const [, scheme = "", value = ""] = /^(?:(Bearer|Basic|Token) +)?(.*)$/is.exec(written.trim()) ?? [];
		const url = /^\w[\w+.-]*:\/\//.test(value) ? URL.parse(value) : null;
		if (url) this.inspectUrl(url);
		else if (namesSecret(name, value) && /pass|pwd/i.test(name)) this.addPassword(value);
		else if (isSecretValue(value) || namesSecret(name, value)) this.add(value);
		else if (looksRandom(value)) this.suspect(value);
		if (/cookie$/i.test(name)) this.inspectPairs(value);
		if (!/^basic$/i.test(scheme)) return;
		const login = Buffer.from(value, "base64").toString();
		this.addPassword(login.replace(/^[^:]*:?/, ""));
	}

	private suspect(value: string): void {
		if (value.length < MIN_SUSPECT_LENGTH) return;
		for (const spelling of spellingsOf(value)) this.suspected.add(spelling);
	}

	/** A password such as `postgres` is also a word of the results. */
	private addPassword(password: string): void {
		if (isWord(password)) this.suspect(password);
		else this.add(password);
	}

	private inspectUrl({ username, password, pathname, searchParams }: URL): void {
		this.addPassword(password);
		this.addPassword(percentDecode(password));
		for (const part of [username, ...pathname.split("/")]) this.judge("", percentDecode(part));
		for (const [name, value] of searchParams) this.judge(name, value);
	}

	private inspectPairs(cookies: string): void {
		for (const [, value = ""] of cookies.matchAll(/=([^;]+)/g)) if (looksRandom(value)) this.add(value);
	}
}
