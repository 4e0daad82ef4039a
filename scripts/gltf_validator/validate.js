// Arguments: .glb files. Prints each one's errors and warnings, and exits with 1 on any error.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import validator from "gltf-validator";

const SEVERITIES = ["error", "warning"];

for (const path of process.argv.slice(2)) {
  const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(path)));
  console.log(`${basename(path)}: ${issues.numErrors} errors, ${issues.numWarnings} warnings`);
  for (const { severity, code, pointer, message } of issues.messages) {
    if (SEVERITIES[severity]) console.log(`  ${SEVERITIES[severity]} ${code} ${pointer}: ${message}`);
  }
  if (issues.numErrors) process.exitCode = 1;
}
