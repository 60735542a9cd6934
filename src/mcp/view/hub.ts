/** The `/mcp` hub: every server with its state, and keys that act on the one under the cursor. */
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { type KeyId, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { errorMessage, safeLine } from "../../core/text.ts";
import { textLines } from "../../ui/card.ts";
import { askConsent } from "../../ui/consent-dialog.ts";
import type { Style } from "../../ui/frame.ts";
import type { MenuAction, MenuRow } from "../../ui/menu.ts";
import { type AddParts, addServers, confirmEdit, removeServer } from "../add.ts";
import { usesOAuth } from "../auth/credentials.ts";
import { turnOffBuiltIn, warnsAtStart } from "../built-in.ts";
import { findServer } from "../catalog/names.ts";
import { EXPOSURES, type Exposure } from "../config/entry.ts";
import { isUsable, type Server } from "../config/server.ts";
import type { ManageAction, ServerManager } from "../servers/manage.ts";
import { describeServers, type ServerStatus } from "../servers/status.ts";
import { ADD_ROW, addRow, LOOKS, SETTING_ROW, serverRow, settingRow, toolRows } from "./rows.ts";

const MEANINGS: Record<Exposure, string> = {
	codemode: "through mcp and codemode",
	deferred: "through mcp and tool_search",
	direct: "in every request",
	hidden: "out of reach",
};

export interface HubParts extends AddParts {
	manager: ServerManager;
}

/** It may return something to report. */
type Work = () => Promise<string | undefined>;

interface HubAction {
	key: KeyId;
	label: string;
	work: Work;
	/** The hub closes for it, and opens again after. */
	takesScreen?: boolean;
}

function watchServers({ catalog, pool }: HubParts, redraw: () => void): () => void {
	const stops = [catalog.watch(redraw), pool.watch(redraw)];
	return () => {
		for (const stop of stops) stop();
	};
}

async function showTools(parts: HubParts, name: string): Promise<undefined> {
	const { catalog, pool, ctx } = parts;
	const server = findServer(catalog, name);
	if (!catalog.listing(server)) void pool.list([server]);
	await parts.dialogs.menu(ctx, {
		title: `Tools of ${safeLine(name)}`,
		watch: (redraw) => watchServers(parts, redraw),
		actions: () => [],
		rows: (style) => describeServers(catalog, pool, [server]).flatMap((view) => toolRows(view, style)),
	});
}

async function chooseExposure({ catalog, manager, ctx, dialogs }: HubParts, name: string): Promise<string | undefined> {
	const options = EXPOSURES.map((exposure) => `${exposure}: ${MEANINGS[exposure]}`);
	const answer = await dialogs.select(ctx, `Tools of ${safeLine(name)}`, options);
	const exposure = EXPOSURES[options.indexOf(answer ?? "")];
	if (!exposure) return undefined;
	const file = await manager.choose(findServer(catalog, name), { exposure });
	return `Exposure saved for this project in ${file}.`;
}

async function confirmRemoval(parts: HubParts, name: string): Promise<string | undefined> {
	const body = "Its entry, with any key in it, and its sign-in are deleted.";
	const agreed = await parts.dialogs.confirm(parts.ctx, { title: `Remove ${name}?`, body });
	return agreed ? removeServer(name, parts) : undefined;
}

function serverActions(parts: HubParts, server: Server): HubAction[] {
	const { name } = server;
	const { host, pool, manager, ctx } = parts;
	const state = pool.state(server);
	const manage = (key: KeyId, label: string, action: ManageAction): HubAction => ({
		key,
		label,
		work: () => manager.run(action, { name }),
		takesScreen: action === "auth",
	});
	const screen = (key: KeyId, label: string, work: Work): HubAction => ({ key, label, work, takesScreen: true });
	const waiting = host.consent.inState("waiting").flatMap(({ path }) => (path.endsWith("mcp.json") ? path : []));
	const approve = async (): Promise<undefined> => void (await askConsent(host, parts.dialogs, ctx, waiting));
	if (server.unapproved) return [screen("enter", "review", approve)];
	const removal = server.scope === "user" && screen("delete", "remove", () => confirmRemoval(parts, name));
	if (server.unconfirmed) {
		const review = screen("enter", "review", () => confirmEdit(server, parts));
		return removal ? [review, removal] : [review];
	}
	const usable = isUsable(server);
	const signsIn = usable && usesOAuth(server.entry);
	const toggle = state === "disabled" ? "enable" : "disable";
	return [
		usable && state !== "needs sign-in" && screen("enter", "tools", () => showTools(parts, name)),
		signsIn && manage(state === "needs sign-in" ? "enter" : "s", "sign in", "auth"),
		manage("e", toggle, toggle),
		usable && manage("r", state === "idle" ? "start" : "restart", "reconnect"),
		state === "running" && manage("d", "stop", "disconnect"),
		waiting.length > 0 && screen("a", "approve project", approve),
		signsIn && state !== "needs sign-in" && manage("o", "sign out", "logout"),
		usable && screen("x", "exposure", () => chooseExposure(parts, name)),
		removal,
	].filter((action) => action !== false);
}

export async function showHub(parts: HubParts): Promise<void> {
	const { catalog, pool, ctx } = parts;
	const rank = ({ state }: ServerStatus): number => Object.keys(LOOKS).indexOf(state);
	// Sorted once, so that a row does not leave the cursor when its state changes.
	const order = describeServers(catalog, pool)
		.sort((a, b) => rank(a) - rank(b) || a.server.name.localeCompare(b.server.name))
		.map(({ server }) => server.name);
	const offersSetting = warnsAtStart(catalog.cwd);
	/** What the last action had to say, shown under its row. */
	let outcome: { item: string; text: string; color: ThemeColor } | undefined;
	let focus: string | undefined;
	let redraw: (() => void) | undefined;

	async function perform(item: string, work: Work): Promise<void> {
		focus = item;
		outcome = undefined;
		try {
			outcome = { item, text: (await work()) ?? "", color: "success" };
		} catch (error) {
			outcome = { item, text: errorMessage(error), color: "error" };
		}
		redraw?.();
	}

	function rows(style: Style, width: number): MenuRow<string>[] {
		const place = ({ server }: ServerStatus): number => order.indexOf(server.name);
		const views = describeServers(catalog, pool).sort((a, b) => place(a) - place(b));
		const longest = Math.max(...views.map(({ server }) => server.name.length));
		const nameWidth = Math.min(longest, Math.max(8, width - 30), 32);
		const list = [...views.map((view) => serverRow(view, nameWidth, style, width)), addRow(style)];
		if (offersSetting) list.push(settingRow(style));
		// A server's trouble is under its row already.
		const isShown = views.flatMap(({ notes }) => notes).some((note) => outcome?.text.includes(note));
		if (outcome && !isShown) {
			const row = list.find(({ item }) => item === outcome?.item) ?? list[0];
			row?.detail?.unshift(...textLines(outcome.text, style, outcome.color));
		}
		const skipped = catalog.problems.flatMap(({ message }) => wrapTextWithAnsi(safeLine(message), width));
		return [...list, ...skipped.map((line) => ({ text: style.fg("warning", line) }))];
	}

	function actions(item = ""): MenuAction<() => Promise<void>>[] {
		const server = catalog.servers.find(({ name }) => name === item);
		const offered = server ? serverActions(parts, server) : [];
		if (item === ADD_ROW) {
			offered.push({ key: "enter", label: "add", work: () => addServers("", parts), takesScreen: true });
		}
		if (item === SETTING_ROW) {
			offered.push({ key: "enter", label: "turn the built-in off", work: () => turnOffBuiltIn(catalog.cwd) });
		}
		// Returning a function closes the menu, which then runs it.
		return offered.map(({ key, label, work, takesScreen }) => ({
			key,
			label,
			run: () => (takesScreen ? () => perform(item, work) : void perform(item, work)),
		}));
	}

	const running = (): number => catalog.usable.filter((server) => pool.state(server) === "running").length;
	while (!pool.signal.aborted) {
		const showScreen = await parts.dialogs.menu(ctx, {
			title: "MCP servers",
			summary: (style) => style.fg("dim", `${running()} running`),
			startAt: (item) => item === focus,
			watch: (draw) => {
				redraw = draw;
				return watchServers(parts, draw);
			},
			rows,
			actions,
		});
		if (!showScreen) return;
		await showScreen();
	}
}
