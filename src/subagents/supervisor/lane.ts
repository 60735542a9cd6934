/** A lane: children that run one after another, in one copy if they are isolated. A lone job is a lane of one. */
import type { Message } from "@earendil-works/pi-ai";
import { abortable } from "../../core/abortable.ts";
import type { TodosFeature } from "../../core/contracts.ts";
import { shorten } from "../../core/text.ts";
import type { Child } from "../children/child.ts";
import type { Origin } from "../children/origin.ts";
import type { Slots } from "../children/slots.ts";
import { converse } from "../conversation/converse.ts";
import type { Services } from "../conversation/services.ts";
import { unseenUrls } from "../evidence/urls.ts";
import { Copy } from "../isolation/copy.ts";
import { patchState } from "../isolation/patches.ts";
import type { SavedWork } from "../isolation/save.ts";
import { SHELLS } from "../tools/place.ts";
import { promptFor } from "./prompt.ts";
import { settleTodo } from "./todos.ts";

const PREVIEW_CHARS = 200;

export interface LaneServices extends Services {
	slots: Slots;
	todos(): TodosFeature | undefined;
}

/** All that the child and the steps before it have read, and so may cite. */
function readBy(child: Child | undefined): Message[] {
	return child ? [...readBy(child.previous), ...child.conversation.context, ...child.messages] : [];
}

/** Keeps what is wanted of an ended child's conversation once that has left memory. */
function sumUp(child: Child, { fleet }: LaneServices): void {
	const { run, answer, conversation } = child;
	run.preview = shorten(answer.trimStart(), PREVIEW_CHARS);
	run.evidence.unseenUrls = unseenUrls(child.words, readBy(child));
	if (conversation.unsaved) run.notes.push(conversation.unsaved);
	const next = fleet.children.find(({ previous, started, run }) => previous === child && !started && !run.active);
	if (next && run.status === "done") run.notes.push(`Its chain goes on if you resume ${next.id}.`);
}

/** Runs `work` once the child has a slot, and ends the child if it throws. */
async function runChild(child: Child, services: LaneServices, work: () => Promise<void>): Promise<void> {
	const { fleet, slots } = services;
	const { run, job } = child;
	try {
		await slots.take(child);
		if (!run.active) return;
		run.start();
		fleet.changed();
		if (job.todo !== undefined) await services.todos()?.delegate(job.todo, child.id);
		await work();
	} catch (error) {
		run.end("failed", error);
	} finally {
		slots.free(child);
		sumUp(child, services);
		if (!job.isolated) await settleTodo(child, services.todos());
		fleet.changed();
	}
}

const workSoFar = (child: Child | undefined): SavedWork | undefined => child?.work ?? child?.previous?.work;

/** Starts the copy that `first` and the rest of its lane will work in. */
function openCopy(first: Child, lane: Child[], { ctx }: Origin, { forwarder, limits }: LaneServices): Promise<Copy> {
	const { setup, copyFolder } = limits();
	const tools = lane.flatMap((child) => forwarder.toolsFor(child, ctx));
	const options = {
		task: first.job.task,
		earlier: workSoFar(first),
		hasShell: tools.some(({ name }) => SHELLS.includes(name)) || lane.some(({ job }) => job.check),
		shell: forwarder.ownShell(ctx),
		withheld: [...new Set(lane.flatMap((child) => forwarder.withheldFrom(child, ctx)))],
		setup,
		copyFolder,
	};
	return Copy.open(first.home, options, first.run.signal);
}

/** Puts the child to work in `copy`, and fails it if that cannot be filled. Returns its prompt. */
function enterCopy(child: Child, copy: Copy, message: string): Promise<string> {
	const { run } = child;
	child.place = copy.place;
	child.openCopy = copy.name;
	copy.place.copy.ready(false).catch((error) => run.end("failed", error));
	return abortable(copy.introduce(message), run.signal);
}

/** Gives a resumed step's new patch to the other steps of its chain, which shared the one that it `replaced`. */
function passOnWork(work: SavedWork, replaced: string | undefined, { fleet, records }: LaneServices): void {
	if (!replaced || patchState(replaced) !== "replaced") return;
	const steps = fleet.children.filter((child) => !child.run.lane && child.work?.patch === replaced);
	for (const step of steps) step.work = work;
	records.save(...steps);
}

/** Never rejects: each child holds its own outcome. `message` is what a resumed child is told. */
export async function runLane(lane: Child[], origin: Origin, services: LaneServices, message?: string): Promise<void> {
	let copy: Copy | undefined;
	for (const child of lane) {
		const { previous } = child;
		if (previous && lane.includes(previous) && previous.run.status !== "done") {
			child.run.end("skipped", `${previous.id} did not finish.`);
			continue;
		}
		await runChild(child, services, async () => {
			if (child.job.isolated) copy ??= await openCopy(child, lane, origin, services);
			const prompt = promptFor(child, message, services.fleet);
			await converse(child, copy ? await enterCopy(child, copy, prompt) : prompt, origin, services);
		});
		if (child !== lane.at(-1)) services.records.save(child);
	}
	const work = await copy?.close();
	if (work) passOnWork(work, workSoFar(lane[0])?.patch, services);
	for (const child of lane.filter(({ job }) => job.isolated)) {
		if (child.openCopy) child.work = work;
		child.openCopy = undefined;
		await settleTodo(child, services.todos());
	}
}
