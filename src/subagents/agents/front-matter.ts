/** Splits an agent file into its fields and its body, taking the YAML that people really write. */
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { isRecord } from "../../core/args.ts";

const FRONT_MATTER = /^\s*---[^\S\n]*\n(.*?)\n---[^\S\n]*(?:\n|$)/s;
/** An unquoted description, with the lines that follow it until the next key. Those of its examples are no keys. */
const BARE_DESCRIPTION =
	/^(description:)[ \t]+([^\s"'>|].*(?:\n(?:(?:user|assistant|context|example|commentary):|(?!#|["']?[\w-]+["']? *:)).*)*)/im;
/** A restriction that is indented or mistyped, which would pass for more of the description. */
const STRAY_RESTRICTION = /\n[ \t]*((?:\w+[-_ ]?)?tools|permission\w*|max[-_ ]?turns|isolation)[ \t]*[:：=]/i;

export interface FrontMatterField {
	/** As the file spells it. */
	key: string;
	value: unknown;
}

/** `max_turns`, `max-turns` and `maxTurns` are one key. */
export const plainKey = (key: string): string => key.toLowerCase().replace(/[-_\s]/g, "");

/** A file's fields. Each is taken once, so that those which nothing has read can be told apart. */
export class FrontMatter {
	private readonly fields: FrontMatterField[];

	constructor(values: object) {
		this.fields = Object.entries(values).map(([key, value]) => ({ key, value }));
	}

	get unread(): readonly FrontMatterField[] {
		return this.fields;
	}

	/** The fields with any of these names. */
	take(...names: string[]): FrontMatterField[] {
		const taken = this.fields.filter(({ key }) => names.map(plainKey).includes(plainKey(key)));
		for (const field of taken) this.fields.splice(this.fields.indexOf(field), 1);
		return taken;
	}

	/** The one value that these names have between them, as text. */
	takeText(...names: string[]): string | undefined {
		const fields = this.take(...names).filter(({ value }) => value !== null);
		const [first] = fields;
		if (!first) return undefined;
		if (typeof first.value === "object") throw new Error(`"${first.key}" must be text`);
		const rival = fields.find(({ value }) => value !== first.value);
		if (rival) throw new Error(`"${first.key}" and "${rival.key}" mean the same but disagree`);
		return String(first.value).trim() || undefined;
	}
}

export const hasFrontMatter = (text: string): boolean => text.trimStart().startsWith("---");

function asBlock(description: string): string {
	const [, stray] = STRAY_RESTRICTION.exec(description) ?? [];
	if (stray) throw new Error(`"${stray}" must be a key at the start of its line, with a plain colon`);
	return `>-\n ${description.replaceAll("\n", "\n ")}`;
}

function toValidYaml(written: string): string {
	return (
		written
			// Text that was pasted from a web page has no-break spaces, which YAML does not take for spaces.
			.replaceAll("\u00a0", " ")
			// Claude Code writes descriptions with bare colons, which YAML accepts only in a block.
			.replace(BARE_DESCRIPTION, (_all, key, text) => `${key} ${asBlock(text)}`)
			.replace(/^(tools:)[ \t]+\*[ \t]*$/im, '$1 "*"')
	);
}

/** The body is as it was written, apart from its line endings and the blank lines around it. */
export function splitFile(written: string): { fields: FrontMatter; body: string } {
	const text = written.replace(/\r\n?/g, "\n");
	const [head = "", yaml = ""] = FRONT_MATTER.exec(text) ?? [];
	const { frontmatter, body: cutOff } = parseFrontmatter(`---\n${toValidYaml(yaml)}\n---`);
	if (!isRecord(frontmatter) || Object.keys(frontmatter).length === 0 || cutOff) {
		throw new Error("it must start with a name and description between two --- lines");
	}
	const body = text.slice(head.length).trimEnd();
	const firstLineAt = body.lastIndexOf("\n", body.search(/\S/)) + 1;
	return { fields: new FrontMatter(frontmatter), body: body.slice(firstLineAt) };
}
