/** The `/mcp` hub: every server with its state, and keys that act on the one under the cursor. */
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type KeyId, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { displayPath } from "../../core/files.ts";
import { errorMessage, safeLine, safeText } from "../../core/text.ts";
import { askConsent } from "../../ui/consent-dialog.ts";
import { fit, type Style, spread } from "../../ui/frame.ts";
import { type MenuAction, type MenuRow, showMenu } from "../../ui/menu.ts";
import { OUTLIVES, turnOffBuiltIn, warnsAtStart } from "../built-in.ts";
import { signature, summary } from "../catalog/signature.ts";
import { EXPOSURES } from "../config/entry.ts";
import { isUsable } from "../config/load.ts";
import { usesOAuth } from "../connection/credentials.ts";
import { MANAGE } from "../manage.ts";
import type { Pool, ServerState } from "../pool.ts";
import { describeServers, type ServerView, targetOf } from "./status.ts";

/** In the order of the list: what needs the user comes first. */
const LOOKS: Record<ServerState, [mark: string, color: ThemeColor]> = {
	"needs approval": ["?", "warning"],
	"needs sign-in": ["!", "warning"],
	failed: ["✗", "error"],
	invalid: ["✗", "error"],
	starting: ["◌", "accent"],
	running: ["●", "success"],
	idle: ["○", "muted"],
	disabled: ["–", "dim"],
};
const STATE_WIDTH = 14;
const BUILT_IN = "built-in";

type Item = ServerView | typeof BUILT_IN;
/** A screen that takes the hub's place for a while. It may return something to report. */
type Screen = () => Promise<string | undefined>;

export function serverRow(view: ServerView, nameWidth: number, style: Style, width: number): MenuRow<ServerView> {
	const { server, state, offers, source, notes } = view;
	const [mark, color] = LOOKS[state];
	const name = spread(safeLine(server.name), "", nameWidth + 1);
	const head = `${style.fg(color, mark)} ${name} ${style.fg(color, state.padEnd(STATE_WIDTH))}`;
	const facts = [
		`from ${source}${server.replaces ? `, in place of ${displayPath(server.replaces)}` : ""}`,
		server.entry.exposure && `exposure ${server.entry.exposure}`,
	];
	const detail = [
		...(server.entry.description ? [style.fg("muted", safeLine(server.entry.description))] : []),
		...(server.entry.type ? [style.fg("dim", fit(safeLine(targetOf(server)), width * 2 - 12))] : []),
		style.fg("dim", safeLine(facts.filter(Boolean).join(" · "))),
		...(server.unapproved ? [] : notes)
			.flatMap((note) => safeText(note).split("\n"))
			.map((line) => style.fg("warning", line)),
	];
	const room = width - nameWidth - STATE_WIDTH - 5;
	return {
		item: view,
		detail,
		text: `${head} ${style.fg("muted", offers.length > room ? offers.replace(/,.*/, "") : offers)}`,
	};
}

function watch({ session }: Pool) {
	return (redraw: () => void) => {
		session.watchers.add(redraw);
		return () => session.watchers.delete(redraw);
	};
}

async function showTools(pool: Pool, ctx: ExtensionContext, name: string): Promise<undefined> {
	const server = pool.server(name);
	if (!pool.catalog.listing(server)) void pool.list([server]);
	await showMenu(ctx, {
		title: `Tools of ${safeLine(name)}`,
		watch: watch(pool),
		actions: () => [],
		rows(style) {
			const [{ tools, notes, state }] = describeServers(pool, [server]) as [ServerView];
			if (!tools?.length) {
				const lines = tools ? ["It offers no tools."] : safeText(notes.join("\n") || `${state}…`).split("\n");
				return lines.map((line) => ({ text: style.fg("muted", line) }));
			}
			return tools.map((tool) => ({
				item: tool,
				text: `${safeLine(tool.name)} ${style.fg("dim", tool.exposure === "deferred" ? "" : tool.exposure)}`,
				get detail() {
					return [style.fg("muted", summary(tool)), style.fg("dim", signature(tool))];
				},
			}));
		},
	});
}

async function chooseExposure(pool: Pool, ctx: ExtensionContext, name: string): Promise<string | undefined> {
	const meanings = ["through mcp and codemode", "through mcp and tool_search", "in every request", "out of reach"];
	const options = EXPOSURES.map((exposure, at) => `${exposure}: ${meanings[at]}`);
	const exposure = EXPOSURES[options.indexOf((await ctx.ui.select(`Tools of ${safeLine(name)}`, options)) ?? "")];
	return exposure && `Exposure saved for this project in ${await pool.choose(pool.server(name), { exposure })}.`;
}

export async function showHub(pool: Pool, ctx: ExtensionContext): Promise<void> {
	const { session, catalog } = pool;
	const rank = (name: string): number => Object.keys(LOOKS).indexOf(pool.state(pool.server(name)));
	// Sorted once, so that a row does not leave the cursor when its state changes.
	const order = catalog.servers.map(({ name }) => name).sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
	let offerSetting = warnsAtStart(ctx.cwd);
	let outcome: { text: string; color: ThemeColor } | undefined;
	let focus: string | undefined;

	async function report(work: Promise<string | undefined>): Promise<void> {
		outcome = undefined;
		try {
			const text = await work;
			// A server's trouble is under its row already.
			if (text && !text.startsWith("MCP server")) outcome = { text, color: "muted" };
		} catch (error) {
			outcome = { text: errorMessage(error), color: "error" };
		}
		session.changed();
	}

	function rows(style: Style, width: number): MenuRow<Item>[] {
		const servers = catalog.servers.toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
		const nameWidth = Math.min(Math.max(...servers.map(({ name }) => name.length)), Math.max(8, width - 30), 32);
		const list: MenuRow<Item>[] = describeServers(pool, servers).map((view) =>
			serverRow(view, nameWidth, style, width),
		);
		if (offerSetting) {
			const detail = [style.fg("muted", `Pi warns at each start that its own MCP was replaced. ${OUTLIVES}`)];
			list.push({ item: BUILT_IN, text: style.fg("muted", "Stop Pi's start-up warning"), detail });
		}
		const lines = [...session.problems.map(({ message }) => ({ text: message, color: "warning" as const })), outcome];
		const foot = lines.flatMap((line) =>
			line ? wrapTextWithAnsi(style.fg(line.color, safeLine(line.text)), width) : [],
		);
		return [...list, ...foot.map((text) => ({ text }))];
	}

	function actions(item: Item | undefined): MenuAction<Screen>[] {
		const inPlace = (key: KeyId, label: string, work: () => Promise<string>): MenuAction<Screen> => ({
			key,
			label,
			run: () => void report(work()),
		});
		if (item === undefined) return [];
		if (item === BUILT_IN) {
			const turnOff = (): Promise<string> =>
				turnOffBuiltIn(ctx.cwd).finally(() => {
					offerSetting = warnsAtStart(ctx.cwd);
				});
			return [inPlace("enter", "turn the built-in off", turnOff)];
		}
		const { server, state } = item;
		const { name } = server;
		focus = name;
		const screen = (key: KeyId, label: string, show: Screen): MenuAction<Screen> => ({ key, label, run: () => show });
		const manage = (action: keyof typeof MANAGE) => () => MANAGE[action]({ pool, ctx, name });
		const waiting = session.host.consent
			.inState("waiting")
			.map(({ path }) => path)
			.filter((path) => /mcp\.json$/.test(path));
		const approve = async (): Promise<undefined> => void (await askConsent(session.host, ctx, waiting));
		if (server.unapproved) return [screen("enter", "review", approve)];
		const usable = isUsable(server);
		const signsIn = usable && usesOAuth(server.entry);
		return [
			usable && state !== "needs sign-in" && screen("enter", "tools", () => showTools(pool, ctx, name)),
			signsIn && screen(state === "needs sign-in" ? "enter" : "s", "sign in", manage("auth")),
			waiting.length > 0 && screen("a", "approve project", approve),
			state === "disabled" ? inPlace("e", "enable", manage("enable")) : inPlace("e", "disable", manage("disable")),
			usable && inPlace("r", state === "idle" ? "start" : "restart", manage("reconnect")),
			state === "running" && inPlace("d", "stop", manage("disconnect")),
			signsIn && inPlace("o", "sign out", manage("logout")),
			usable && screen("x", "exposure", () => chooseExposure(pool, ctx, name)),
		].filter((action) => action !== false);
	}

	while (!pool.signal.aborted) {
		const start = focus;
		const next = await showMenu<Item, Screen>(ctx, {
			title: "MCP servers",
			summary: (style) =>
				style.fg("dim", `${catalog.usable.filter((one) => pool.state(one) === "running").length} running`),
			startAt: (item) => item !== BUILT_IN && item.server.name === start,
			watch: watch(pool),
			rows,
			actions,
		});
		if (!next) return;
		await report(next());
	}
}
