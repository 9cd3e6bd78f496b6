#pragma once

#include <cereal/cereal.hpp>

#include "format/content_fields.hpp"
#include "protocol/messages.hpp"
#include "syntax/record_fields.hpp"

// The members of each struct that messages hold, for cereal.
namespace klens {

KLENS_FIELDS(Size, width, height)
KLENS_FIELDS(Region, left, top, right, bottom)
KLENS_FIELDS(Value, numbers, attachment)
KLENS_FIELDS(Attachment, text, digest, picture, numbers, shape, facts)
KLENS_FIELDS(Define, name, content, declaration)
KLENS_FIELDS(Bind, launch, argument, declaration)
KLENS_FIELDS(HostSetup, defines, include_folders, options, binds)
KLENS_FIELDS(Recipe, description, sources, launches, setup)
KLENS_FIELDS(OutputArray, name, record, lengths, numbers)
KLENS_FIELDS(Tuning, constants, groups)
KLENS_FIELDS(Stage, id, filter, values, bypassed, linear, tuning, stored_values, overrides, given, labels,
             wires, shown)
KLENS_FIELDS(Moment, frame, since, track)
KLENS_FIELDS(View, picture, chain, moment, measured)
KLENS_FIELDS(Extremes, most, least, chroma, length)
KLENS_FIELDS(KernelInfo, work_group_limit, preferred_multiple, local_bytes, private_bytes, build_log,
             registers, spill_bytes)
KLENS_FIELDS(PassTiming, name, task, stage, stages, cached, provisional, sliced, partial, converts, tuned,
             images_as_buffers, launches, group, pixels, bytes, kernel, arrays, queued, submitted, started,
             ended, paused)
KLENS_FIELDS(RunReport, passes, building, uploaded_bytes, times_suspect, working_bytes, probes)
KLENS_FIELDS(Filtered, picture, report)
KLENS_FIELDS(Pane, texture, fresh, passes, thumbnails, extremes)
KLENS_FIELDS(TransportTimes, upload, sharing, read_back, texture_upload, building, analysis)
KLENS_FIELDS(Presentation, panes, times, enqueued, host_copy_bytes, times_suspect)
KLENS_FIELDS(Metrics, psnr, ssim, max_diff, worst_x, worst_y, steps, differing_pixels, flip)
KLENS_FIELDS(Rect, x, y, width, height)
KLENS_FIELDS(Shape, size, depth)
KLENS_FIELDS(AnalysisOptions, reference, region, flip_map)
KLENS_FIELDS(Range, min, max)
KLENS_FIELDS(Histogram, levels, not_finite, range)
KLENS_FIELDS(Difference, same_size, largest, x, y, rms, pixels, steps)
KLENS_FIELDS(Speedup, ratio, margin, is_noise, baseline, candidate, pairs)
KLENS_FIELDS(Verdict, speedup, difference, flip)
KLENS_FIELDS(ComparisonJob, picture, before, baseline, candidate, moment)
KLENS_FIELDS(Trial, label, stage, time, passes, difference, scores, error, rejected)
KLENS_FIELDS(TunerOptions, budget, tolerated, max_flip)
KLENS_FIELDS(TuningSpec, picture, before, stage, options, moment)
KLENS_FIELDS(TuningProgress, trials, best, share, spent, conclusion)
KLENS_FIELDS(ScoringSetup, picture, before, after, reference, region, moment)
KLENS_FIELDS(Candidate, label, stage, flip, quick)
KLENS_FIELDS(ScoreRow, label, settings, scores, time, error, reference_url, picture_url, size)
KLENS_FIELDS(ScoreReport, title, reference, device, region, metric, rows, candidates)
KLENS_FIELDS(DeviceRates, memory, operations, upload, launch)
KLENS_FIELDS(Benchmark::PassTimes, name, median, min, p95, pixels, tuned, images_as_buffers)
KLENS_FIELDS(Benchmark, passes, runs, kernels, host, upload, download, times_suspect)
KLENS_FIELDS(DeviceSummary, index, name)
KLENS_FIELDS(DeviceBenchmark, device, result, error)
KLENS_FIELDS(Property, name, text, json)
KLENS_FIELDS(DeviceReport, index, name, properties, image_formats)
KLENS_FIELDS(PlatformReport, properties, devices)
KLENS_FIELDS(Finding, check, outcome, sentence, place)
KLENS_FIELDS(Refusal, device, route, reason)
KLENS_FIELDS(LinkSummary, devices, device, route, reason, gave_up_sharing)
KLENS_FIELDS(RouteCheck::Format, name, error)
KLENS_FIELDS(RouteCheck, route, works, reason, formats, update)
KLENS_FIELDS(TextureSpec, route, size, format, first_row, pitch)
KLENS_FIELDS(TextureHandle, id, memory, bytes, gpu, name)
KLENS_FIELDS(Failure, kind, message)
KLENS_NO_FIELDS(Done)

namespace reply {
KLENS_FIELDS(Presented, presentation, metrics, histograms, flip_map)
KLENS_FIELDS(Platforms, platforms)
KLENS_FIELDS(Text, text)
KLENS_FIELDS(Code, listing, difference)
KLENS_FIELDS(Number, number)
KLENS_FIELDS(Replayed, device, devices)
}  // namespace reply

namespace debug {
KLENS_FIELDS(Pixel, x, y)
KLENS_FIELDS(Question, at, picture, faults, pass, trusted, patience)
KLENS_FIELDS(Value, name, record, numbers, array, is_lane)
KLENS_FIELDS(Step, place, last_line, function, values, other_pixel)
KLENS_FIELDS(Read, picture, pixels, step)
KLENS_FIELDS(NamedPicture, name, size)
KLENS_FIELDS(Trace, pass, pixel, work_item, lane, steps, writing_step, pictures, reads, cut_short)
KLENS_FIELDS(Fault, check, place, pass, sentence, ends_kernel)
KLENS_FIELDS(Parting, place, sentence)
KLENS_FIELDS(Answer, traces, picture, faults, parting, largest_change, notes)
}  // namespace debug

namespace capture {
KLENS_FIELDS(PixelLayout, element, order, size, pitch, offset)
KLENS_FIELDS(DebuggedLaunch, launch, edits, argument, layout)
KLENS_FIELDS(SourceEdit, kernel, original, text)
KLENS_FIELDS(ValueEdit, launch, whole_kernel, argument, offset, bytes)
KLENS_FIELDS(Edits, sources, values)
KLENS_FIELDS(ReplayOptions, edits, tolerance, only_changes, keeps_contents)
KLENS_FIELDS(Mismatch, argument, numbers, largest, offset, text)
KLENS_FIELDS(Outcome, launch, status, time, edited, downstream, repeatable, mismatches, text, before, after)
}  // namespace capture

namespace request {
KLENS_FIELDS(Configure, form, cache_directory, tuning_directory, egl, native_images)
KLENS_FIELDS(Open, device, routes, refused, known)
KLENS_FIELDS(PaneJob, view, other_device)
KLENS_FIELDS(Present, panes, held, interactive, recompute, apart, analyze, visible, analysis, thumbnails)
KLENS_FIELDS(Render, view)
KLENS_FIELDS(Audit, view)
KLENS_FIELDS(Compare, job)
KLENS_FIELDS(Tune, spec, so_far, stopping)
KLENS_FIELDS(Score, setup, candidate)
KLENS_FIELDS(Report, report, reference, views, as_csv)
KLENS_FIELDS(Code, stage, earlier, input, opaque)
KLENS_NO_FIELDS(Inspect)
KLENS_FIELDS(CheckRoute, device, route)
KLENS_FIELDS(TimeDevice, device, view)
KLENS_FIELDS(Rates, device)
KLENS_FIELDS(CheckStage, stage, device, checker)
KLENS_FIELDS(Debug, view, question, other, other_name, device)
KLENS_FIELDS(DebugLaunch, file, launch, question)
KLENS_FIELDS(CaptureFile, path, device)
KLENS_FIELDS(Replay, file, options)
KLENS_FIELDS(CompareLaunch, file, launch, edits)
KLENS_FIELDS(CheckLaunch, file, launch, edits, checker)
}  // namespace request

namespace notice {
KLENS_FIELDS(Progress, kernel, share)
KLENS_NO_FIELDS(BuildsReady)
KLENS_FIELDS(Trying, device, route)
KLENS_FIELDS(Checking, where)
KLENS_NO_FIELDS(NoRetry)
KLENS_FIELDS(NextInput, name)
KLENS_FIELDS(ReleaseTexture, id)
}  // namespace notice

namespace call {
KLENS_FIELDS(AllocateTexture, spec)
KLENS_FIELDS(UploadTexture, id)
KLENS_FIELDS(ReadTexture, id)
}  // namespace call

}  // namespace klens
