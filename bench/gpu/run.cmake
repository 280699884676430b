# Runs PROGRAM and OVERHEADS into RESULTS. A machine without a GPU keeps the results that are there.
set(exit_no_gpu 77)

function(run_into program file)
  execute_process(COMMAND ${program} OUTPUT_VARIABLE csv ECHO_OUTPUT_VARIABLE RESULT_VARIABLE status)
  if(status EQUAL exit_no_gpu)
    message("${file} is left out: there is no GPU")
    return()
  endif()
  file(WRITE ${RESULTS}/${file} "${csv}")
  if(NOT status EQUAL 0)
    message(SEND_ERROR "${program} failed (${status}), so ${file} is incomplete")
  endif()
endfunction()

run_into(${PROGRAM} gpu.csv)
run_into(${OVERHEADS} gpu_overheads.csv)
