/** Puts a call to the parent's gates without running the tool, for what reads or writes files in another way. */
import { isUtf8 } from "node:buffer";
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { TObject } from "typebox";
import { shellQuote } from "../../core/quoting.ts";
import { textOf } from "../../core/text.ts";
import type { Interceptor } from "../../pi/intercept.ts";

const textIn = (content: Buffer | undefined): string => (content && isUtf8(content) ? content.toString() : "");

export class Gates {
	private readonly interceptor: Interceptor;
	private readonly ctx: ExtensionToolContext;
	private readonly signal: AbortSignal | undefined;

	constructor(interceptor: Interceptor, ctx: ExtensionToolContext, signal: AbortSignal | undefined) {
		this.interceptor = interceptor;
		this.ctx = ctx;
		this.signal = signal;
	}

	/** What the parent would see if `read` found `text` in `path`, as an extension may mask some; or why it is refused. */
	async read(path: string, text: string): Promise<{ text: string; refused: boolean }> {
		const found = async () => ({ content: [{ type: "text" as const, text }], details: undefined });
		const result = await this.interceptor.call(this.ctx, { name: "read", args: { path } }, this.signal, found);
		return { text: textOf(result.content), refused: result.isError === true };
	}

	/** Why the gates refuse to take a file from `old` to `content`, if they do. A side is absent where there is no file. */
	writeRefusal(writers: string[], path: string, old?: Buffer, content?: Buffer): Promise<string | undefined> {
		const [oldText, newText] = [textIn(old), textIn(content)];
		// Another extension's `edit` can take other arguments than Pi's.
		const edit = this.ctx.tools.find(({ name }) => name === "edit");
		const canEdit = writers.includes("edit") && "edits" in ((edit?.parameters as TObject)?.properties ?? {});
		if (canEdit && ((old && content) || !writers.includes("write"))) {
			return this.refusal("edit", { path, edits: [{ oldText, newText }] });
		}
		return this.refusal("write", { path, content: newText });
	}

	/** Why the gates refuse a command that names these paths, if they do. */
	shellRefusal(paths: string[]): Promise<string | undefined> {
		return this.refusal("bash", { command: `ls -d ${paths.map(shellQuote).join(" ")}` });
	}

	private async refusal(name: string, args: object): Promise<string | undefined> {
		let allowed = false;
		const result = await this.interceptor.call(this.ctx, { name, args }, this.signal, async () => {
			allowed = true;
			// As an error, so that no extension formats or records a file that has not been written.
			return { content: [{ type: "text", text: "Allowed, and not run." }], details: undefined, isError: true };
		});
		return allowed ? undefined : textOf(result.content);
	}
}
