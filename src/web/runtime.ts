/** What one session's calls share, whether the main agent or a subagent makes them: connections, pages and the log. */
import type { ExtensionContext, ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import { anySignal } from "../core/abortable.ts";
import type { ChildTools, CurrentChild, Grant } from "../core/contracts.ts";
import { summaryOf } from "../core/errors.ts";
import type { Host } from "../core/host.ts";
import { textOf } from "../core/text.ts";
import { type Intercept, Interceptor } from "../pi/intercept.ts";
import type { Command } from "../ui/command.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import { fit } from "../ui/frame.ts";
import type { Panel } from "../ui/panel.ts";
import { Activity, type ActivityEntry } from "./activity.ts";
import type { ModelAccess, WebCall, WebResult } from "./call.ts";
import { Fetcher } from "./fetch/fetcher.ts";
import { warmUp } from "./fetch/warm-up.ts";
import { HttpClient } from "./http/client.ts";
import { describeChain } from "./search/chain.ts";
import type { OpenPage } from "./search/read.ts";
import { search } from "./search/search.ts";
import { type FetchArgs, type FetchOutput, fetchTool, type SearchArgs } from "./tools.ts";
import { activityPanel } from "./view/activity.ts";
import { fetchTarget } from "./view/cards.ts";
import { webCommand } from "./view/command.ts";

export interface WebLinks {
	dialogs: Dialogs;
	currentChild: CurrentChild;
	childTools: ChildTools;
}

/** Runs while the model writes its first fetch. Outside a terminal, nothing has yet had pi-tui measure a symbol. */
export async function preloadFetch(): Promise<void> {
	fit("✓ ✗ …", 2);
	await warmUp();
}

export class WebRuntime {
	readonly command: Command;
	private readonly http = new HttpClient();
	private readonly fetcher = new Fetcher(this.http);
	private readonly activity = new Activity(() => this.drawPanel());
	private readonly interceptor: Interceptor;
	private readonly host: Host;
	private readonly links: WebLinks;
	private readonly panel: Panel;
	private readonly sessionEnd: AbortSignal;

	constructor(host: Host, links: WebLinks, panel: Panel, sessionEnd: AbortSignal) {
		this.host = host;
		this.links = links;
		this.panel = panel;
		this.sessionEnd = sessionEnd;
		this.interceptor = new Interceptor(host.pi, [fetchTool.name]);
		this.command = webCommand(this.activity, panel, links.dialogs);
	}

	search(args: SearchArgs, ctx: ExtensionToolContext, signal?: AbortSignal): Promise<WebResult> {
		const subject = { kind: "search", target: `"${args.query}"` } as const;
		return this.run(subject, ctx, signal, (call) => {
			const openPage: OpenPage = (url, find) => this.openHit({ url, find }, ctx, call.signal);
			const searchCall = { ...call, models: this.modelsOf(ctx) };
			return search(args, searchCall, { http: this.http }, this.mayFetch(ctx) ? openPage : undefined);
		});
	}

	fetch(args: FetchArgs, ctx: ExtensionContext, signal?: AbortSignal, mayAsk = true): Promise<WebResult> {
		const url = args.url ?? this.fetcher.cache.byId(args.cacheId ?? "")?.url;
		const subject = { kind: "fetch", target: fetchTarget({ ...args, url }) } as const;
		return this.run(subject, ctx, signal, (call) =>
			this.fetcher.fetch(args, mayAsk ? call : { ...call, choose: undefined }),
		);
	}

	status(ctx: ExtensionContext): [label: string, value: string][] {
		return [["Search providers", describeChain(this.host.config.web.search, this.modelsOf(ctx))]];
	}

	grants(ctx: ExtensionContext): Grant[] {
		return this.fetcher.grants(ctx.cwd);
	}

	/** Takes the panel away, unless a background subagent's call is under way. */
	leaveScreen(): void {
		if (!this.activity.busy) this.panel.hide();
	}

	close(): void {
		this.http.close();
	}

	/** Runs `work` as a call in the log, which the panel shows for as long as anything is going on. */
	private async run(
		subject: Pick<ActivityEntry, "kind" | "target">,
		ctx: ExtensionContext,
		signal: AbortSignal | undefined,
		work: (call: WebCall) => Promise<WebResult>,
	): Promise<WebResult> {
		// After the session's end, touching `ctx` would crash Pi.
		if (this.sessionEnd.aborted) throw new Error("Cancelled.");
		const call = this.callFor(ctx, signal);
		const end = this.activity.begin({ ...subject, child: call.child });
		this.panel.wake();
		try {
			const result = await work(call);
			end("done", result.details.outcome);
			return result;
		} catch (error) {
			const failure = call.signal.aborted ? new Error("Cancelled.") : error;
			end("failed", summaryOf(failure));
			throw failure;
		} finally {
			if (!this.sessionEnd.aborted && ctx.isIdle()) this.leaveScreen();
		}
	}

	private callFor(ctx: ExtensionContext, cancel?: AbortSignal): WebCall {
		const signal = anySignal(cancel, this.sessionEnd);
		const child = this.links.currentChild();
		const choose: WebCall["choose"] = (question, options) => {
			const [title = "", ...body] = (child ? `${child}: ${question}` : question).split("\n");
			return this.links.dialogs.choose(ctx, { title, body: body.join("\n"), options, signal });
		};
		return { config: this.host.config.web, cwd: ctx.cwd, signal, child, choose: ctx.hasUI ? choose : undefined };
	}

	private modelsOf(ctx: ExtensionContext): ModelAccess {
		return {
			registry: ctx.modelRegistry,
			current: ctx.model,
			scoped: ctx.scopedModels.map(({ model }) => model),
			countUsage: (record) => {
				if (!this.sessionEnd.aborted) this.host.pi.appendUsage(record);
			},
		};
	}

	/** Whether the agent that makes this call has `web_fetch`. */
	private mayFetch(ctx: ExtensionToolContext): boolean {
		const tools = this.links.childTools() ?? ctx.tools.map(({ name }) => name);
		return tools.includes(fetchTool.name);
	}

	/**
	 * Fetches a hit as a call of `web_fetch`, so that the user's rules for that tool hold for each address. Our fetch
	 * runs whoever owns the name, as another has no guard. A service chose the address, so the user is asked nothing.
	 */
	private async openHit(args: FetchArgs, ctx: ExtensionToolContext, signal: AbortSignal): ReturnType<OpenPage> {
		signal.throwIfAborted();
		const fetchUnasked: Intercept = (allowed) => this.fetch(allowed.args, ctx, signal, false);
		const result = await this.interceptor.call(ctx, { name: fetchTool.name, args }, signal, fetchUnasked);
		if (result.isError) throw new Error(textOf(result.content));
		const { cacheId = "" } = (result.structuredContent ?? {}) as Partial<FetchOutput>;
		return this.fetcher.cache.byId(cacheId) ?? textOf(result.content);
	}

	private drawPanel(): void {
		const { entries } = this.activity;
		this.panel.show(entries.length > 0 ? activityPanel(entries) : undefined);
	}
}
