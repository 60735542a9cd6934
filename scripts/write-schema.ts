import { writeFileSync } from "node:fs";
import { ConfigSchema } from "../src/core/config/schema.ts";

const schema = { $schema: "http://json-schema.org/draft-07/schema#", title: "pi-essentials.json", ...ConfigSchema };
// Every option has a value once the config is loaded, but a file need give none.
const text = JSON.stringify(schema, (key, value) => (key === "required" ? undefined : value), "\t");
writeFileSync(new URL("../schemas/pi-essentials.schema.json", import.meta.url), `${text}\n`);
