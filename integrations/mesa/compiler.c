/* Makes asbru the compiler of Mesa's Panfrost driver, with no change to Mesa's source.
 *
 * The linker's --wrap sends each call of `f` to `__wrap_f` here, and `__real_f` is Mesa's own.
 * A shader goes to the worker as the text that Mesa prints, and comes back as lines that fill in
 * pan_shader_info (see src/asbru/driver/panfrost/reply.py). The NIR is never changed, so whatever
 * goes wrong, Mesa's compiler can still have it.
 */

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "compiler/bifrost_compile.h"
#include "util/format/u_format.h"
#include "util/hash_table.h"
#include "util/mesa-sha1.h"
#include "util/u_debug.h"
#include "pan_context.h"
#include "worker.h"

#define WRAP(function) __typeof__(function) __wrap_##function, __real_##function

WRAP(bifrost_compile_shader_nir);
WRAP(panfrost_disk_cache_retrieve);
WRAP(panfrost_disk_cache_store);

#define ID_DIGITS 12

struct result {
   struct pan_shader_info info;
   struct util_dynarray code; /* Empty if the shader does nothing. */
   bool has_code;
   const char *statistics[3];
   unsigned parts;
};

static bool
is_enabled(void)
{
   return debug_get_bool_option("ASBRU", true);
}

/* Mesa's cache of machine code cannot tell which compiler made an entry, nor which asbru. So it is
 * left alone while asbru is on, and the worker keeps a cache of its own. */
bool
__wrap_panfrost_disk_cache_retrieve(struct disk_cache *cache,
                                    const struct panfrost_uncompiled_shader *shader,
                                    const struct panfrost_shader_key *key,
                                    struct panfrost_shader_binary *binary)
{
   return !is_enabled() && __real_panfrost_disk_cache_retrieve(cache, shader, key, binary);
}

void
__wrap_panfrost_disk_cache_store(struct disk_cache *cache,
                                 const struct panfrost_uncompiled_shader *shader,
                                 const struct panfrost_shader_key *key,
                                 const struct panfrost_shader_binary *binary)
{
   if (!is_enabled())
      __real_panfrost_disk_cache_store(cache, shader, key, binary);
}

/* Mesa prints a texture operation without its sampler's type, so that goes in a comment. */
static struct hash_table *
sampler_types(void *memory, nir_shader *nir)
{
   struct hash_table *comments = _mesa_pointer_hash_table_create(memory);
   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_tex)
            continue;
         nir_tex_instr *tex = nir_instr_as_tex(instr);
         const glsl_type *type =
            glsl_sampler_type(tex->sampler_dim, false, tex->is_array, GLSL_TYPE_FLOAT);
         _mesa_hash_table_insert(comments, instr,
                                 ralloc_asprintf(memory, "// %s", glsl_get_type_name(type)));
      }
   }
   return comments;
}

/* The compiler's inputs join the fields of the header, so a saved request is complete. */
static char *
make_request(void *memory, nir_shader *nir, const struct panfrost_compile_inputs *inputs)
{
   char *text = nir_shader_as_str_annotated(nir, sampler_types(memory, nir), memory);
   int first_line = strcspn(text, "\n");
   return ralloc_asprintf(
      memory, "%.*s\ngpu_id: %u\nno_idvs: %u\npushable_ubos: %u\nfixed_varying_mask: %u%s",
      first_line, text, inputs->gpu_id, inputs->no_idvs, inputs->pushable_ubos,
      inputs->fixed_varying_mask, text + first_line);
}

static bool
read_code(const char *hex, struct util_dynarray *code)
{
   for (; isxdigit(hex[0]) && isxdigit(hex[1]); hex += 2)
      util_dynarray_append(code, uint8_t, strtoul((char[]){hex[0], hex[1], 0}, NULL, 16));
   return !*hex;
}

static nir_alu_type
alu_type(char kind, unsigned bits)
{
   return (kind == 'f' ? nir_type_float : kind == 's' ? nir_type_int : nir_type_uint) | bits;
}

static bool
read_varying(const char *text, struct pan_shader_varying *table, unsigned *count)
{
   unsigned location, bits, components;
   char kind;
   if (sscanf(text, "%u %c%u %u", &location, &kind, &bits, &components) != 4 ||
       *count == PAN_MAX_VARYINGS)
      return false;
   enum util_format_type type = kind == 'f' ? UTIL_FORMAT_TYPE_FLOAT : UTIL_FORMAT_TYPE_UNSIGNED;
   enum pipe_format format = util_format_get_array(type, bits, components, false, kind != 'f');
   table[(*count)++] = (struct pan_shader_varying){location, format};
   return format != PIPE_FORMAT_NONE;
}

/* A line of the form `field number`. */
static bool
read_number(const char *key, uint64_t value, struct pan_shader_info *info)
{
#define FIELD(name)                                                                                \
   if (!strcmp(key, #name))                                                                        \
      return info->name = value, true;

   FIELD(work_reg_count)
   FIELD(preload)
   FIELD(tls_size)
   FIELD(ubo_mask)
   FIELD(vs.idvs)
   FIELD(vs.no_psiz_offset)
   FIELD(vs.secondary_enable)
   FIELD(vs.secondary_offset)
   FIELD(vs.secondary_preload)
   FIELD(vs.secondary_work_reg_count)
   FIELD(cs.allow_merging_workgroups)
   FIELD(bifrost.wait_6)
   FIELD(bifrost.wait_7)
   FIELD(bifrost.uses_flat_shading)
   return false;
}

static bool
read_line(const char *key, const char *rest, struct result *result)
{
   struct pan_shader_info *info = &result->info;
   unsigned n[8];
   uint64_t value;
   char kind;

   if (!strcmp(key, "code"))
      return result->has_code = read_code(rest, &result->code);
   if (!strcmp(key, "input"))
      return read_varying(rest, info->varyings.input, &info->varyings.input_count);
   if (!strcmp(key, "output"))
      return read_varying(rest, info->varyings.output, &info->varyings.output_count);

   if (!strcmp(key, "statistics") && result->parts < ARRAY_SIZE(result->statistics)) {
      result->statistics[result->parts++] = rest;
   } else if (!strcmp(key, "push") && sscanf(rest, "%u %u", &n[0], &n[1]) == 2 &&
              info->push.count < PAN_MAX_PUSH) {
      info->push.words[info->push.count++] = (struct panfrost_ubo_word){n[0], n[1]};
   } else if (!strcmp(key, "blend") &&
              sscanf(rest, "%u %c%u %u", &n[0], &kind, &n[1], &n[2]) == 4 &&
              n[0] < ARRAY_SIZE(info->bifrost.blend)) {
      info->bifrost.blend[n[0]].type = alu_type(kind, n[1]);
      info->bifrost.blend[n[0]].return_offset = n[2];
   } else if (!strcmp(key, "second_source") && sscanf(rest, "%c%u", &kind, &n[0]) == 2) {
      info->bifrost.blend_src1_type = alu_type(kind, n[0]);
   } else if (!strcmp(key, "message") &&
              sscanf(rest, "%u %u %u %u %u %u %u %u", &n[0], &n[1], &n[2], &n[3], &n[4], &n[5],
                     &n[6], &n[7]) == 8 &&
              n[0] < ARRAY_SIZE(info->bifrost.messages)) {
      info->bifrost.messages[n[0]] = (struct bifrost_message_preload){
         .enabled = true,
         .varying_index = n[1],
         .fp16 = n[2],
         .num_components = n[3],
         .texture = n[4],
         .texture_index = n[5],
         .skip = n[6],
         .zero_lod = n[7],
      };
   } else {
      return sscanf(rest, "%" SCNu64, &value) == 1 && read_number(key, value, info);
   }
   return true;
}

/* Returns NULL, or why Mesa must compile the shader. The result points into the reply. */
static const char *
read_reply(char *reply, struct result *result)
{
   static const char malformed[] = "the worker's reply is malformed";
   char *line, *remaining;
   for (line = strtok_r(reply, "\n", &remaining); line; line = strtok_r(NULL, "\n", &remaining)) {
      char *rest = strchr(line, ' ');
      if (!rest)
         return malformed;
      *rest++ = '\0';
      if (!strcmp(line, "refused"))
         return rest;
      if (!read_line(line, rest, result))
         return malformed;
   }
   return result->has_code && result->info.work_reg_count ? NULL : malformed;
}

/* One write, so that the lines of several threads or processes do not mix. */
static void
write_file(const char *path, int mode, const char *text)
{
   int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
   if (file >= 0) {
      UNUSED ssize_t written = write(file, text, strlen(text));
      close(file);
   }
}

static char *
json_string(void *memory, const char *text)
{
   char *quoted = ralloc_strdup(memory, "\"");
   for (; *text; text++) {
      bool is_plain = *text >= ' ' && *text <= '~' && *text != '"' && *text != '\\';
      ralloc_asprintf_append(&quoted, is_plain ? "%c" : "\\u%04x", (unsigned char)*text);
   }
   return ralloc_asprintf(memory, "%s\"", quoted);
}

static void
log_shader(void *memory, const nir_shader *nir, const char *id, const char *reason, double seconds)
{
   const char *path = secure_getenv("ASBRU_LOG");
   /* Not %f, which would follow the application's locale. */
   unsigned microseconds = seconds * 1e6;
   if (!path)
      return;
   write_file(path, O_APPEND,
              ralloc_asprintf(memory,
                              "{\"id\": \"%s\", \"name\": %s, \"stage\": \"%s\", \"compiler\": "
                              "\"%s\", \"reason\": %s, \"seconds\": %u.%06u}\n",
                              id, json_string(memory, nir->info.name ? nir->info.name : ""),
                              _mesa_shader_stage_to_string(nir->info.stage),
                              reason ? "mesa" : "asbru",
                              reason ? json_string(memory, reason) : "null",
                              microseconds / 1000000, microseconds % 1000000));
}

/* Returns NULL, or why Mesa must compile the shader. */
static const char *
try_asbru(void *memory, const char *request, const char *id, struct result *result)
{
   const char *skipped = secure_getenv("ASBRU_SKIP"), *failure;
   if (!is_enabled())
      return "ASBRU=0";
   if (skipped && strstr(skipped, id))
      return "ASBRU_SKIP";
   char *reply = asbru_ask(request, &failure);
   if (reply)
      failure = read_reply(ralloc_strdup(memory, reply), result);
   free(reply);
   return failure;
}

void
__wrap_bifrost_compile_shader_nir(nir_shader *nir, const struct panfrost_compile_inputs *inputs,
                                  struct util_dynarray *binary, struct pan_shader_info *info)
{
   const char *folder = secure_getenv("ASBRU_DUMP");
   bool is_watched = folder || secure_getenv("ASBRU_LOG");

   /* The driver's own shaders, which blend, reload tiles and patch indirect dispatches, follow
    * other conventions than an application's. Only they have no uniforms to push. */
   if (!inputs->pushable_ubos || !(is_enabled() || is_watched)) {
      __real_bifrost_compile_shader_nir(nir, inputs, binary, info);
      return;
   }

   void *memory = ralloc_context(NULL);
   double start = asbru_seconds();
   const char *request = make_request(memory, nir, inputs);
   unsigned char digest[SHA1_DIGEST_LENGTH];
   char id[2 * SHA1_DIGEST_LENGTH + 1];
   _mesa_sha1_compute(request, strlen(request), digest);
   _mesa_sha1_format(id, digest);
   id[ID_DIGITS] = '\0';
   if (folder)
      write_file(ralloc_asprintf(memory, "%s/%s.nir", folder, id), O_TRUNC, request);

   struct result result = {.info = *info};
   util_dynarray_init(&result.code, memory);
   const char *reason = try_asbru(memory, request, id, &result);
   if (reason) {
      __real_bifrost_compile_shader_nir(nir, inputs, binary, info);
   } else {
      *info = result.info;
      if (nir->info.stage == MESA_SHADER_FRAGMENT)
         info->varyings.noperspective = pan_nir_collect_noperspective_varyings_fs(nir);
      util_dynarray_append_dynarray(binary, &result.code);
      for (unsigned i = 0; inputs->debug && !nir->info.internal && i < result.parts; i++)
         util_debug_message(inputs->debug, SHADER_INFO, "%s", result.statistics[i]);
   }
   log_shader(memory, nir, id, reason, asbru_seconds() - start);
   ralloc_free(memory);
}
