#!/bin/sh -e
# One process checks a job and writes it. Another turns it into Tensil's own input.
optproto convert --type tensil.CompilerOptions --set arch=pynqz1 --set input_batch_size=4 -o job.binpb
optproto tensil-command job.binpb --model resnet.onnx --arch-file out/pynqz1.tarch
