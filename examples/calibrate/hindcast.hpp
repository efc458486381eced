// The inverse problem. Among the fields n of Manning's coefficient, find the one that minimises
//
//     mean over gauges and times of (level - record)^2  +  smoothing * integral of |grad ln n|^2
//
// where the level is that of flood's scheme. No adjoint equation is written down.
#pragma once

#include <cstdint>
#include <vector>

#include "flood/scheme.hpp"

namespace calibrate {

namespace es = easier;

class Hindcast {
 public:
  Hindcast(es::Runtime& runtime, const flood::Basin& basin, const flood::Water& start,
           const es::Probes& gauges, const std::vector<double>& times)
      : records{gauges.set(), es::zeros({std::ssize(times)})},
        basin_{basin},
        gauges_{gauges},
        start_{start},
        water_{start},
        times_{runtime, es::array(times)},
        manning_{basin.cells, 0.0},
        squares_{gauges.set(), 0.0},
        row_{runtime, 0},
        step_{es::compile([this] { advance(); })} {}

  /// The mean square of the gauges' errors.
  es::Tensor misfit(const es::Tensor& manning, const es::Budget& budget) {
    restart(manning);
    steps = es::repeat_while(step_, [&] { return row_.item() < rows(); }, budget);
    return es::sum(squares_) / es::sum(es::sum_along(!es::isnan(records)));
  }

  /// A run that shows `see` the water at the time of each record.
  void replay(const es::Tensor& manning, const auto& see) {
    restart(manning);
    for (std::int64_t row = 0; row < rows(); ++row) {
      es::repeat_while(step_, [&] { return row_.item() == row; });
      see(row, water_);
    }
  }

  es::Tensor level(const flood::Water& water) const { return gauges_(water.h + basin_.bed); }

  /// For each gauge its level at each time, or NaN.
  es::Tensor records;
  /// Of the last misfit().
  std::int64_t steps = 0;

 private:
  // A step of flood. If it lands on the time of the next record, it is compared with that.
  void advance() {
    const es::Tensor until = times_[row_], record = records[row_];
    flood::advance(basin_, manning_, water_, until);
    const es::Tensor has_landed = water_.time == until;
    squares_ += es::where(has_landed && !es::isnan(record), es::pow(level(water_) - record, 2), 0);
    row_ += has_landed;
  }

  void restart(const es::Tensor& manning) {
    manning_ = manning;
    water_ = start_;
    squares_ = 0;
    row_ = 0;
  }

  std::int64_t rows() const { return times_.shape()[0]; }

  const flood::Basin& basin_;
  es::Probes gauges_;
  flood::Water start_, water_;
  es::Tensor times_, manning_, squares_, row_;
  es::Program step_;
};

/// The integral of |grad ln n|^2. In the plane it has no unit, so it suits a basin of any size.
inline es::Tensor roughness(const flood::Basin& basin, const es::Tensor& manning) {
  const es::Tensor jump = basin.difference(es::log(manning));
  return es::sum(jump * jump * basin.faces.area / es::norm_along(basin.faces.offset));
}

}  // namespace calibrate
