/** A child's conversation, saved line by line as it grows. One that is on disk leaves memory when its child ends. */
import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Message } from "@earendil-works/pi-ai";
import { statePath } from "../../core/files.ts";
import { errorMessage } from "../../core/text.ts";
import { Format } from "../../core/versioned.ts";

/** The file's first line holds only its version. */
const FORMAT = new Format<object>(1);

/** Each later line adds a message, or replaces all that the model is sent. */
type Line = { message: Message } | { context: Message[] };

interface Contents {
	lines: Line[];
	messages: Message[];
	context: Message[];
}

/** What finds a conversation again. */
export interface ConversationLink {
	sessionId: string;
	cacheId?: string;
	/** Absent until it is saved. */
	file?: string;
	/** How many of the file's lines are its own. A copy of the parent's session may have added more. */
	lines?: number;
	started: boolean;
}

const pathOf = (file: string): string => statePath("children", file);
const noContents = (): Contents => ({ lines: [], messages: [], context: [] });

function addLine(contents: Contents, line: Line): void {
	contents.lines.push(line);
	if ("context" in line) {
		contents.context = [...line.context];
	} else if (line.message.role === "system") {
		contents.context.unshift(line.message);
	} else {
		contents.messages.push(line.message);
		contents.context.push(line.message);
	}
}

function readContents({ file, lines }: ConversationLink): Contents {
	if (!file) throw new Error("it was never saved");
	// What follows the last line break was cut short by a crash.
	const [header = "{}", ...rest] = readFileSync(pathOf(file), "utf8").split("\n").slice(0, -1);
	FORMAT.open(JSON.parse(header));
	const contents = noContents();
	for (const line of rest.slice(0, lines)) addLine(contents, JSON.parse(line));
	return contents;
}

export class Conversation {
	/** Why it is only in memory. */
	unsaved: string | undefined;
	/** Why it could not be read back. */
	unreadable: string | undefined;
	private readonly link: ConversationLink;
	private held: Contents | undefined;
	private cached: WeakRef<Contents> | undefined;
	/** Undefined until this session makes a file. It adds to no other, as a copy of the session may share that. */
	private savedLines: number | undefined;
	private readonly isSaved: boolean;

	/** `link` brings back the conversation of an earlier Pi. */
	constructor(isSaved = false, link: ConversationLink = { sessionId: randomUUID(), started: false }) {
		this.isSaved = isSaved;
		this.link = { ...link };
		this.held = link.file || link.started ? undefined : noContents();
	}

	get sessionId(): string {
		return this.link.sessionId;
	}

	/** The session whose prefix it shares, and with that the provider's cache. */
	get cacheId(): string | undefined {
		return this.link.cacheId;
	}

	get started(): boolean {
		return this.link.started;
	}

	/** The child's own messages, whole. */
	get messages(): Message[] {
		return this.contents.messages;
	}

	/** What its model is sent: the system messages, what it was forked from and its own messages, as compacted. */
	get context(): Message[] {
		return this.contents.context;
	}

	toLink(): ConversationLink {
		return { ...this.link };
	}

	/** The first system message leads the context, and later ones are left out: the prefix must not change. */
	add(message: Message): void {
		if (message.role === "system" && this.context[0]?.role === "system") return;
		if (message.role !== "system") this.link.started = true;
		addLine(this.contents, { message });
		this.save();
	}

	replaceContext(context: Message[], cacheId?: string): void {
		this.link.cacheId = cacheId;
		addLine(this.contents, { context });
		this.save();
	}

	/** Brings it back into memory to go on with, or throws the reason that it cannot. */
	hold(): void {
		if (this.held) return;
		const { contents, unreadable } = this;
		if (unreadable) throw new Error(unreadable);
		this.held = contents;
	}

	/** Lets it leave memory, if it is on disk. */
	release(): void {
		if (!this.held || !this.link.file || this.unsaved) return;
		this.link.lines ??= this.savedLines;
		this.cached = new WeakRef(this.held);
		this.held = undefined;
	}

	private get contents(): Contents {
		const known = this.held ?? this.cached?.deref();
		if (known) return known;
		let contents = noContents();
		try {
			contents = readContents(this.link);
			this.unreadable = undefined;
		} catch (error) {
			const isGone = (error as NodeJS.ErrnoException).code === "ENOENT";
			const cause = isGone ? "its file is gone, as happens after 30 days" : errorMessage(error);
			this.unreadable = `Its conversation cannot be read: ${cause}.`;
		}
		this.cached = new WeakRef(contents);
		return contents;
	}

	/** Writes at once, so that a crash loses nothing. After a failure the child goes on in memory. */
	private save(): void {
		if (!this.isSaved || this.unsaved) return;
		const { lines } = this.contents;
		const ownFile = this.savedLines === undefined ? undefined : this.link.file;
		const file = ownFile ?? `${randomUUID()}.jsonl`;
		const fresh = ownFile ? lines.slice(this.savedLines) : [FORMAT.stamp({}), ...lines];
		try {
			if (!ownFile) mkdirSync(dirname(pathOf(file)), { recursive: true, mode: 0o700 });
			appendFileSync(pathOf(file), fresh.map((line) => `${JSON.stringify(line)}\n`).join(""), { mode: 0o600 });
			this.savedLines = lines.length;
			this.link.file = file;
			this.link.lines = undefined;
		} catch (error) {
			this.unsaved = `Its conversation could not be saved, so it ends with this session: ${errorMessage(error)}`;
		}
	}
}
